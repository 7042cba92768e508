# The refuse guard fails the sync that would fall.
change:
  plugin: true
  app:
    spec:
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
guard: refuse
want: fails
check: [replicas-deleted]
plan: [count-falls]
audit: [stale-claim]
adopt: unchanged
blind:
  adopt: It does not read the last commit.
