# The webhook changes nothing, and reports what it would have changed. The backstop refuses nothing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: hpa-handover-webhook}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/0, value: --mode=report}
  # The webhook would publish this too, but only once it runs.
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata:
        name: hpa-handover
        annotations: {hpa-handover/report: "true"}
