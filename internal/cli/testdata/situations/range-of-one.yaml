# The autoscaler allows only Git's count.
synced:
  autoscaler: {spec: {maxReplicas: 2}}
live: {replicas: 2, scaler: argocd-controller}
want: keeps
adopt: adopted
