# KEDA sets the count that it first saw, after the sync.
synced:
  plugin: true
  keda: true
  autoscaler: {spec: {advanced: {restoreToOriginalReplicaCount: true}}}
change:
  autoscalerIn: nowhere
live: {autoscalerPatch: {status: {originalReplicaCount: 1}}}
want: falls 1
check: [keda-restores-count]
plan: [keda-restores-count]
audit: [autoscaler-not-pruned, count-unknown]
adopt: unchanged
blind:
  audit: {says: unknown, why: It does not read Git.}
  adopt: {says: unlisted, why: It lists only autoscaled workloads.}
  check: {says: unlisted, why: It lists only autoscaled workloads.}
