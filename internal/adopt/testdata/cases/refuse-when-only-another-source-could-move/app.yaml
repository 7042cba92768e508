apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
spec:
  destination: {name: in-cluster, namespace: shop}
  sources:
    - repoURL: https://charts.example.com
      chart: redis
      helm:
        valueFiles: [$values/redis.yaml]
    - repoURL: https://charts.example.com
      chart: dashboards
    - repoURL: https://git.example.com/shop.git
      ref: values
