# One commit drops replicas: 5, and adds the HPA in another source.
synced:
  deployment: {spec: {replicas: 5}}
  autoscalerIn: nowhere
change:
  deployment: {spec: {replicas: null}}
  autoscalerIn: scaling
  app:
    spec:
      source: null
      sources: [{repoURL: "https://git.example.com/shop", path: web}, {repoURL: "https://git.example.com/shop", path: scaling}]
live: {replicas: 5, scaler: argocd-controller}
want: falls 1
check: [replicas-deleted]
plan: [replicas-deleted]
adopt: adopted
blind:
  audit: {says: unlisted, why: It does not read Git.}
  adopt: {says: keeps, why: It does not read the last commit.}
