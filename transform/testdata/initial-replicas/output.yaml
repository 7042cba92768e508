apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/below
    hpa-handover/initial-replicas: "3"
  labels:
    hpa-handover/autoscaled: "true"
  name: below
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: below
spec:
  maxReplicas: 9
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: below
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/within
    hpa-handover/initial-replicas: "5"
  labels:
    hpa-handover/autoscaled: "true"
  name: within
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: within
spec:
  maxReplicas: 9
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: within
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/above
    hpa-handover/initial-replicas: "9"
  labels:
    hpa-handover/autoscaled: "true"
  name: above
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: above
spec:
  maxReplicas: 9
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: above
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/is-null
    hpa-handover/initial-replicas: "3"
  labels:
    hpa-handover/autoscaled: "true"
  name: is-null
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: is-null
spec:
  maxReplicas: 9
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: is-null
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/already-there
    hpa-handover/initial-replicas: "6"
  labels:
    hpa-handover/autoscaled: "true"
  name: already-there
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: already-there
spec:
  maxReplicas: 9
  minReplicas: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: already-there
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/at-zero: keep
    hpa-handover/autoscaler: HorizontalPodAutoscaler/to-zero
    hpa-handover/initial-replicas: "1"
  labels:
    hpa-handover/autoscaled: "true"
  name: to-zero
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: to-zero
spec:
  maxReplicas: 9
  minReplicas: 0
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: to-zero
