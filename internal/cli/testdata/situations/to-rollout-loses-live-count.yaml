# With no count in Git, the keep guard knows only the minimum.
synced:
  plugin: true
  deployment: {spec: {replicas: null}}
change:
  autoscaler: {spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}}}
  files:
    web/rollout.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {name: web}
      spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: onsuccess}}
workload: Rollout
guard: keep
want: starts 2
check: [rollout-starts-low]
plan: [rollout-starts-low]
adopt: unchanged
blind:
  audit: {says: unlisted, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the last commit.}
