# The diff rule for the webhook guard. Without it, an app whose count the webhook kept stays OutOfSync.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
    target:
      kind: ConfigMap
      name: argocd-cm
