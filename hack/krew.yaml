# The plugin manifest for krew. make dist fills it in, and adds the platforms.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: hpa-handover
spec:
  version: VERSION
  homepage: REPO_URL
  shortDescription: Find Argo CD syncs that drop autoscaled pods
  description: |
    Lists the autoscaled workloads of a namespace or a cluster, and says what
    the next Argo CD sync would do to each replica count. It needs nothing
    installed in the cluster.
  caveats: |
    To render a Helm chart, plan, check and adopt need helm on PATH.
  platforms:
