# The hook fails the sync.
synced:
  plugin: true
  app:
    spec:
      syncPolicy: {syncOptions: [Replace=true]}
want: fails
check: [replace]
plan: [replace]
audit: [replace]
adopt: refused
blind:
  adopt: {says: unlisted, why: It refuses the app.}
