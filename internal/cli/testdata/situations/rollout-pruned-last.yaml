# The Rollout is still there when its Deployment starts, and takes it back to 0.
synced:
  plugin: true
  app: {spec: {syncPolicy: {syncOptions: [PruneLast=true]}}}
  autoscaler: {spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}}}
  files:
    web/rollout.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {name: web}
      spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: onsuccess}}
change:
  autoscaler: {spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment}}}
  files: {web/rollout.yaml: ""}
live: {replicas: 0, scaler: rollouts-controller}
guard: keep
want: unknown
check: [stays-at-zero]
plan: [stays-at-zero]
adopt: unchanged
blind:
  audit: {says: unlisted, why: It lists only autoscaled workloads.}
  adopt: {says: keeps, why: It does not read the last commit.}
