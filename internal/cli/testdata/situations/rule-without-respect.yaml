# A rule alone only hides the difference.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
want: falls 2
check: [ignore-without-respect]
plan: [ignore-without-respect]
audit: [ignore-without-respect]
adopt: adopted
