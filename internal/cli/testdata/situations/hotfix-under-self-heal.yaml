# kubectl apply has put a claim back, and self-heal runs no hook.
synced:
  plugin: true
  app:
    spec:
      syncPolicy: {automated: {selfHeal: true}}
live: {replicas: 40, scaler: kubectl-client-side-apply, appliedBy: kubectl-client-side-apply}
want: falls 1
plan: [count-falls]
audit: [stale-claim]
adopt: unchanged
blind:
  check: It does not read the cluster.
  adopt: It does not read the cluster.
