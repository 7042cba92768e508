# The HPA owns the count.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, managedFieldsManagers: [kube-controller-manager]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
want: keeps
adopt: adopted
