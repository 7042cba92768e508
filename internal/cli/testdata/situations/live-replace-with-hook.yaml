# The hook takes Replace=true off the live object.
synced:
  plugin: true
  deployment: {metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}}
change:
  deployment: {metadata: {annotations: null}}
want: keeps
audit: [replicas-set]
adopt: unchanged
blind:
  audit: It does not read Git.
