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
  adopt: It lists only autoscaled workloads.
  check: It lists only autoscaled workloads.
