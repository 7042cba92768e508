# The keep guard holds the count through Replace.
synced:
  plugin: true
  app:
    spec:
      syncPolicy: {syncOptions: [Replace=true]}
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
guard: keep
want: keeps
adopt: unchanged
