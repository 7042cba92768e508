# A rule by path, with the sync option.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
want: keeps
adopt: adopted
