# KEDA's own writes are not kube-controller-manager's.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, managedFieldsManagers: [kube-controller-manager]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
  keda: true
  autoscaler: {spec: {idleReplicaCount: 0, minReplicaCount: 5}}
live: {replicas: 5, scaler: keda}
want: falls 2
check: [ignore-mismatch]
plan: [ignore-mismatch]
audit: [ignore-mismatch]
adopt: adopted
