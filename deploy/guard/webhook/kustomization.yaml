# Needs Kubernetes 1.30. Name your image in the kustomization that uses this:
#
#   images:
#     - {name: hpa-handover, newName: registry.example.com/hpa-handover, newTag: v1}
#
# The components report/ and fail/ change its mode and its failure policy. Argo CD also needs ../../argocd/webhook.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - rbac.yaml
  - certificate.yaml
  - configuration.yaml
