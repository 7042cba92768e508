# Flagger's -primary inherits last-applied, but nothing syncs it.
live: {appliedBy: helm, patch: {metadata: {ownerReferences: [{controller: true, kind: Canary, name: web}], annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":2}}'}}}}
want: keeps
check: [replicas-set]
plan: [replicas-set]
adopt: adopted
blind:
  check: {says: falls 2, why: Git does not hold such a workload.}
  plan: {says: falls 2, why: Git does not hold such a workload.}
  adopt: {says: falls 2, why: Git does not hold such a workload.}
