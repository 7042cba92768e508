# kubectl apply has put a claim back, and self-heal runs no hook.
synced:
  plugin: true
  app:
    spec:
      syncPolicy: {automated: {selfHeal: true}}
live: {replicas: 40, scaler: kubectl-client-side-apply, appliedBy: kubectl-client-side-apply}
want: falls 1
plan: [replicas-deleted]
audit: [replicas-deleted]
adopt: unchanged
blind:
  check: {says: keeps, why: It does not read the cluster.}
  adopt: {says: keeps, why: It does not read the cluster.}
