# Helm applies it, and keeps no record on the object.
live: {appliedBy: helm}
want: unknown
check: [replicas-set]
plan: [count-falls]
audit: [count-unknown]
adopt: adopted
blind:
  check: It asks what Argo CD would do.
  plan: It asks what Argo CD would do.
  adopt: It asks what Argo CD would do.
