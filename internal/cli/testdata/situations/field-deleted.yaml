# The obvious fix.
change:
  deployment: {spec: {replicas: null}}
want: falls 1
check: [replicas-deleted]
plan: [count-falls]
audit: [replicas-set]
adopt: adopted
blind:
  audit: It does not read Git.
  adopt: It does not read the last commit.
