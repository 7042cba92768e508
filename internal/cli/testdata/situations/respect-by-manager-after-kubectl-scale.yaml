# A person owns the count, so the rule does not cover it.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, managedFieldsManagers: [kube-controller-manager]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
live: {scaler: kubectl}
want: falls 2
plan: [count-falls]
audit: [replicas-set]
adopt: adopted
blind:
  check: It does not read the cluster.
  adopt: It does not read the cluster.
