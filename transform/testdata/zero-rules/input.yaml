apiVersion: apps/v1
kind: Deployment
metadata: {name: paused}
spec: {replicas: 2}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: paused, annotations: {autoscaling.keda.sh/paused: "true"}}
spec: {scaleTargetRef: {name: paused}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paused-parked}
spec: {replicas: 0}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: paused-parked, annotations: {autoscaling.keda.sh/paused: "yes"}}
spec: {scaleTargetRef: {name: paused-parked}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paused-at-0}
spec: {replicas: 0}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: paused-at-0, annotations: {autoscaling.keda.sh/paused-replicas: "0"}}
spec: {scaleTargetRef: {name: paused-at-0}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paused-at-3}
spec: {replicas: 0}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: paused-at-3, annotations: {autoscaling.keda.sh/paused-replicas: "3"}}
spec: {scaleTargetRef: {name: paused-at-3}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: resumed}
spec: {replicas: 0}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: resumed, annotations: {autoscaling.keda.sh/paused: "false"}}
spec: {scaleTargetRef: {name: resumed}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hpa-to-zero}
spec: {replicas: 2}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: hpa-to-zero}
spec: {minReplicas: 0, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hpa-to-zero}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: referenced}
spec: {replicas: 2}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: referenced}
spec: {minReplicas: 2, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: referenced}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: referenced}
spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: referenced, scaleDown: onsuccess}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: outside, annotations: {hpa-handover/mode: enabled}}
spec: {replicas: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: http-only-counts}
spec: {replicas: 2}
---
apiVersion: http.keda.sh/v1alpha1
kind: HTTPScaledObject
metadata: {name: http, annotations: {httpscaledobject.keda.sh/skip-scaledobject-creation: "true"}}
spec: {scaleTargetRef: {name: http-only-counts}}
