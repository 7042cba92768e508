# Each sync puts the claim back.
synced:
  plugin: true
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
want: keeps
check: [respect-with-plugin]
audit: [respect-with-plugin]
adopt: adopted
