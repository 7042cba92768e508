# A write that the webhook changes, by which the rig learns that the webhook answers. It is only ever a dry run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: probe
  labels: {hpa-handover/autoscaled: "true"}
  annotations: {hpa-handover/initial-replicas: "2"}
spec:
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec: {containers: [{name: main, image: probe}]}
