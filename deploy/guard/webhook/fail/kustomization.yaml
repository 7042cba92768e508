# While the webhook is down, a deployer cannot create a workload or lower a count. Every other write goes on.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: MutatingWebhookConfiguration, name: hpa-handover}
    patch: |
      - {op: replace, path: /webhooks/0/failurePolicy, value: Fail}
