# The rule covers a workload that nothing scales, so Git cannot resize it.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
  autoscalerIn: nowhere
live: {replicas: 2, scaler: argocd-controller}
want: keeps
check: [respect-freezes]
plan: [respect-freezes]
adopt: unchanged
blind:
  check: {says: unlisted, why: It lists only autoscaled workloads.}
  audit: {says: unlisted, why: It lists only autoscaled workloads.}
  adopt: {says: unlisted, why: It lists only autoscaled workloads.}
