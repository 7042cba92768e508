# With no hook and no guard, nothing clears the claim.
change:
  plugin: true
  app:
    spec:
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
want: falls 1
check: [replicas-deleted]
plan: [replicas-deleted]
audit: [replicas-deleted]
adopt: unchanged
blind:
  adopt: {says: keeps, why: It does not read the last commit.}
