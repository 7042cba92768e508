# From 3.3, Argo CD reads Replace=true from the live object too.
synced:
  deployment: {spec: {replicas: null}, metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}}
change:
  deployment: {metadata: {annotations: null}}
want: falls 1
check: [replace]
plan: [replace]
audit: [count-unknown]
adopt: adopted
blind:
  audit: {says: unknown, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the last commit.}
