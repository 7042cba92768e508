# The workload is written after the HPA is pruned, and before the ScaledObject exists.
change:
  keda: true
guard: webhook
want: falls 2
check: [replicas-set]
plan: [count-falls]
audit: [autoscaler-not-pruned]
adopt: adopted
blind:
  adopt: It does not read the last commit.
  audit: It does not read Git.
