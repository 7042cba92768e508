# The Rollout starts at 1, and then takes the Deployment to 0.
synced:
  plugin: true
  deployment: {spec: {replicas: 10}}
change:
  autoscaler: {spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}}}
  files:
    web/rollout.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {name: web}
      spec: {replicas: 10, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: onsuccess}}
workload: Rollout
want: starts 1
check: [rollout-starts-low]
plan: [rollout-starts-low]
adopt: unchanged
blind:
  audit: {says: unlisted, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the last commit.}
