# Replace resets a workload that has no count.
synced:
  deployment: {spec: {replicas: null}}
  app:
    spec:
      syncPolicy: {syncOptions: [Replace=true]}
want: falls 1
check: [replace]
plan: [replace]
audit: [count-unknown]
adopt: refused
blind:
  audit: {says: unknown, why: It does not read Git.}
  adopt: {says: unlisted, why: It refuses the app.}
