# The webhook keeps the count at first, and its reconciler then sets Git's.
change:
  autoscalerIn: nowhere
  deployment: {spec: {replicas: 3}}
guard: webhook
want: falls 3
audit: [autoscaler-not-pruned]
adopt: unchanged
blind:
  check: {says: unlisted, why: It lists only autoscaled workloads.}
  adopt: {says: unlisted, why: It lists only autoscaled workloads.}
  audit: {says: keeps, why: It does not read Git.}
