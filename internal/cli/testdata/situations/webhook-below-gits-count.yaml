# Git's count has not changed, so it does not raise what the HPA chose.
synced:
  deployment: {spec: {replicas: 5}}
live: {replicas: 3}
guard: webhook
want: keeps
adopt: adopted
