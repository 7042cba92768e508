# A rule alone only hides the difference.
synced:
  app:
    spec:
      ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
want: falls 2
check: [ignore-without-respect]
plan: [count-falls]
audit: [replicas-set]
adopt: adopted
