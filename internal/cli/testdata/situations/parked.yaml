# Git holds it at 0.
synced:
  deployment: {spec: {replicas: 0}}
live: {replicas: 0, scaler: argocd-controller}
want: keeps
adopt: unchanged
