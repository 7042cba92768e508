apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/v1
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: v1
spec:
  paused: false
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: v1
spec:
  maxReplicas: 5
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: v1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keda
spec:
  paused: false
  replicas: 0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused: "true"
  name: keda
spec:
  scaleTargetRef:
    name: keda
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HTTPScaledObject/http
    hpa-handover/initial-replicas: "3"
  labels:
    hpa-handover/autoscaled: "true"
  name: http
spec:
  paused: false
---
apiVersion: http.keda.sh/v1alpha1
kind: HTTPScaledObject
metadata:
  name: http
spec:
  replicas:
    min: 3
  scaleTargetRef:
    name: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: WatermarkPodAutoscaler/watermark
    hpa-handover/initial-replicas: "4"
  labels:
    hpa-handover/autoscaled: "true"
  name: watermark
spec:
  paused: false
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: watermark
spec:
  minReplicas: 4
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: watermark
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dry-run
spec:
  paused: false
  replicas: 2
---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: dry-run
spec:
  dryRun: true
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: dry-run
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: DatadogPodAutoscaler/datadog
    hpa-handover/initial-replicas: "5"
  labels:
    hpa-handover/autoscaled: "true"
  name: datadog
spec:
  paused: false
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogPodAutoscaler
metadata:
  name: datadog
spec:
  constraints:
    minReplicas: 5
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: datadog
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: preview
spec:
  paused: false
  replicas: 2
---
apiVersion: datadoghq.com/v1alpha2
kind: DatadogPodAutoscaler
metadata:
  name: preview
spec:
  applyPolicy:
    mode: Preview
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: preview
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: old-preview
spec:
  paused: false
  replicas: 2
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogPodAutoscaler
metadata:
  name: old-preview
spec:
  policy:
    applyMode: Preview
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: old-preview
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: MultidimPodAutoscaler/multidim
    hpa-handover/initial-replicas: "6"
  labels:
    hpa-handover/autoscaled: "true"
  name: multidim
spec:
  paused: false
---
apiVersion: autoscaling.gke.io/v1beta1
kind: MultidimPodAutoscaler
metadata:
  name: multidim
spec:
  constraints:
    global:
      minReplicas: 6
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: multidim
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: CustomPodAutoscaler/custom
    hpa-handover/initial-replicas: "7"
  labels:
    hpa-handover/autoscaled: "true"
  name: custom
spec:
  paused: false
---
apiVersion: custompodautoscaler.com/v1
kind: CustomPodAutoscaler
metadata:
  name: custom
spec:
  config:
  - name: minReplicas
    value: "7"
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: custom
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vertical
spec:
  paused: false
  replicas: 2
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: vertical
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: vertical
