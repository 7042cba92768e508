# The hook takes Replace=true off the live object.
synced:
  plugin: true
  deployment: {metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}}
change:
  deployment: {metadata: {annotations: null}}
want: keeps
audit: [replace, replicas-set]
adopt: unchanged
blind:
  audit: {says: falls 2, why: It does not read Git.}
