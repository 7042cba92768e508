# Git has never set a count.
synced:
  deployment: {spec: {replicas: null}}
want: keeps
adopt: adopted
