# Flagger's -primary inherits last-applied, but nothing syncs it.
live: {appliedBy: helm, patch: {metadata: {ownerReferences: [{controller: true, kind: Canary, name: web}], annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":2}}'}}}}
want: keeps
check: [replicas-set]
plan: [count-falls]
adopt: adopted
blind:
  check: Git does not hold such a workload.
  plan: Git does not hold such a workload.
  adopt: Git does not hold such a workload.
