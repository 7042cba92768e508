# KEDA's zero ends when an HPA takes over.
synced:
  plugin: true
  keda: true
  autoscaler: {spec: {minReplicaCount: 0}}
change:
  keda: false
live: {replicas: 0, scaler: keda}
guard: keep
want: starts 2
audit: [autoscaler-not-pruned, count-unknown, stays-at-zero]
adopt: unchanged
blind:
  check: It does not read the cluster.
  audit: It does not read Git.
  adopt: It does not read the cluster.
