# Helm applies it, and keeps no record on the object.
live: {appliedBy: helm}
want: unknown
check: [replicas-set]
plan: [replicas-set]
audit: [count-unknown]
adopt: adopted
blind:
  check: {says: falls 2, why: It asks what Argo CD would do.}
  plan: {says: falls 2, why: It asks what Argo CD would do.}
  adopt: {says: falls 2, why: It asks what Argo CD would do.}
