# Respect copies the live count, whatever Git says.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
change:
  deployment: {spec: {replicas: null}}
want: keeps
adopt: adopted
