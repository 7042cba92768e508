# Replace resets a workload that has no count.
synced:
  deployment: {spec: {replicas: null}}
  app:
    spec:
      syncPolicy: {syncOptions: [Replace=true]}
want: falls 1
check: [replace]
plan: [count-falls]
audit: [count-unknown]
adopt: refused
