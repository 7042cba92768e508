# KEDA sets the count that it first saw, after the sync.
synced:
  plugin: true
  keda: true
  autoscaler: {spec: {advanced: {restoreToOriginalReplicaCount: true}}}
change:
  autoscalerIn: nowhere
live: {autoscalerPatch: {status: {originalReplicaCount: 1}}}
want: falls 2
check: [keda-restores-count]
plan: [keda-restores-count]
audit: [autoscaler-not-pruned, count-unknown]
adopt: unchanged
blind:
  adopt: It lists only autoscaled workloads.
  check: It lists only autoscaled workloads.
