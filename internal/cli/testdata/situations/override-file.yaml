# Argo CD merges .argocd-source.yaml into a native source, and refuses it beside a plugin.
synced:
  files: {web/.argocd-source.yaml: "directory: {recurse: true}"}
want: falls 2
check: [replicas-set]
plan: [replicas-set]
audit: [replicas-set]
adopt: refused
blind:
  adopt: {says: unlisted, why: It refuses the app.}
