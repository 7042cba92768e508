# The webhook keeps the count at first, and its reconciler then sets Git's.
change:
  autoscalerIn: nowhere
  deployment: {spec: {replicas: 3}}
guard: webhook
want: falls 3
audit: [autoscaler-not-pruned]
adopt: unchanged
blind:
  audit: It does not read Git.
