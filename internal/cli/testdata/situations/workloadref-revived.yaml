# Each sync starts the Deployment that the Rollout has replaced.
synced:
  plugin: true
  autoscaler: {spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}}}
  files:
    web/rollout.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {name: web}
      spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: onsuccess}}
live: {replicas: 0, scaler: rollouts-controller}
want: rises 2
check: [workloadref-revived]
plan: [workloadref-revived]
adopt: unchanged
blind:
  check: {says: unlisted, why: It lists only autoscaled workloads.}
  audit: {says: unlisted, why: It lists only autoscaled workloads.}
  adopt: {says: keeps, why: It speaks of the Rollout alone.}
