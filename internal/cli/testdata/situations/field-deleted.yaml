# The obvious fix.
change:
  deployment: {spec: {replicas: null}}
want: falls 1
check: [replicas-deleted]
plan: [replicas-deleted]
audit: [replicas-set]
adopt: adopted
blind:
  audit: {says: falls 2, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the last commit.}
