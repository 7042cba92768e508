# A person owns the count, so the rule does not cover it.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, managedFieldsManagers: [kube-controller-manager]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
live: {scaler: kubectl}
want: falls 2
plan: [ignore-mismatch]
audit: [ignore-mismatch]
adopt: adopted
blind:
  check: {says: keeps, why: It does not read the cluster.}
  adopt: {says: keeps, why: It does not read the cluster.}
