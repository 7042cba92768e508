# A global rule counts for every app that has the sync option.
synced:
  app:
    spec:
      syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}
settings: {resource.customizations.ignoreDifferences.apps_Deployment: 'jsonPointers: [/spec/replicas]'}
want: keeps
adopt: adopted
