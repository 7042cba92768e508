# The workload is written after the HPA is pruned, and before the ScaledObject exists. Its claim shows that it is autoscaled.
change:
  keda: true
guard: webhook
want: keeps
audit: [autoscaler-not-pruned]
adopt: adopted
