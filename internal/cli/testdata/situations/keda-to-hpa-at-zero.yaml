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
  check: {says: keeps, why: It does not read the cluster.}
  audit: {says: unknown, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the cluster.}
