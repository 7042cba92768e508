# The workload is deleted, so the keep guard can only start it again.
synced:
  plugin: true
  app:
    spec:
      syncPolicy: {syncOptions: [Replace=true]}
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
  deployment: {metadata: {annotations: {argocd.argoproj.io/sync-options: Force=true}}}
guard: keep
want: falls 2
check: [replace]
plan: [replace]
audit: [replace]
adopt: refused
blind:
  adopt: {says: unlisted, why: It refuses the app.}
