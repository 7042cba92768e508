# The zero has no owner, and is older than the HPA.
synced:
  keda: true
  autoscaler: {spec: {minReplicaCount: 0}}
change:
  plugin: true
  keda: false
live: {replicas: 0, scaler: keda}
want: starts 1
plan: [starts-at-one]
audit: [autoscaler-not-pruned, stays-at-zero]
adopt: unchanged
blind:
  check: {says: keeps, why: It does not read the cluster.}
  audit: {says: rises 2, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the cluster.}
