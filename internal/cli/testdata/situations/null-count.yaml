# "replicas:" with no value asks for the default on every sync.
synced:
  replicasNull: true
want: falls 1
check: [replicas-set]
plan: [replicas-set]
audit: [replicas-set]
adopt: adopted
