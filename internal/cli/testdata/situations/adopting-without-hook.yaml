# With no hook and no guard, nothing clears the claim.
change:
  plugin: true
  app:
    spec:
      source: {plugin: {parameters: [{name: hook, string: "false"}]}}
want: falls 1
check: [replicas-deleted]
plan: [count-falls]
audit: [stale-claim]
adopt: unchanged
blind:
  adopt: It does not read the last commit.
