# The HPA stays in the cluster, and fights with self-heal.
synced:
  plugin: true
  app:
    spec:
      syncPolicy: {automated: {selfHeal: true}}
change:
  autoscalerIn: nowhere
want: falls 2
check: [autoscaler-not-pruned]
plan: [autoscaler-not-pruned]
audit: [autoscaler-not-pruned, count-unknown]
adopt: unchanged
blind:
  audit: {says: unknown, why: It does not read Git.}
  adopt: {says: unlisted, why: It lists only autoscaled workloads.}
  check: {says: unlisted, why: It lists only autoscaled workloads.}
