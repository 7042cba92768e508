# The refuse guard fails the sync that would fall.
change:
  plugin: true
  app:
    spec:
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
guard: refuse
want: fails
check: [replicas-deleted]
plan: [replicas-deleted]
audit: [replicas-deleted]
adopt: unchanged
blind:
  adopt: {says: keeps, why: It does not read the last commit.}
