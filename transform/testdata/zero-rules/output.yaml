apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/at-zero: paused
    hpa-handover/autoscaler: ScaledObject/paused
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: paused
spec: {}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused: "true"
  name: paused
spec:
  scaleTargetRef:
    name: paused
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paused-parked
spec:
  replicas: 0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused: "yes"
  name: paused-parked
spec:
  scaleTargetRef:
    name: paused-parked
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paused-at-0
spec:
  replicas: 0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused-replicas: "0"
  name: paused-at-0
spec:
  scaleTargetRef:
    name: paused-at-0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: ScaledObject/paused-at-3
    hpa-handover/initial-replicas: "1"
  labels:
    hpa-handover/autoscaled: "true"
  name: paused-at-3
spec: {}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused-replicas: "3"
  name: paused-at-3
spec:
  scaleTargetRef:
    name: paused-at-3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: ScaledObject/resumed
    hpa-handover/initial-replicas: "1"
  labels:
    hpa-handover/autoscaled: "true"
  name: resumed
spec: {}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused: "false"
  name: resumed
spec:
  scaleTargetRef:
    name: resumed
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/at-zero: keep
    hpa-handover/autoscaler: HorizontalPodAutoscaler/hpa-to-zero
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: hpa-to-zero
spec: {}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hpa-to-zero
spec:
  maxReplicas: 9
  minReplicas: 0
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: hpa-to-zero
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/at-zero: keep
    hpa-handover/autoscaler: HorizontalPodAutoscaler/referenced
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: referenced
spec: {}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: referenced
spec:
  maxReplicas: 9
  minReplicas: 2
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: referenced
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: referenced
spec:
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: referenced
    scaleDown: onsuccess
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: external
    hpa-handover/initial-replicas: "2"
    hpa-handover/mode: enabled
  labels:
    hpa-handover/autoscaled: "true"
  name: outside
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: http-only-counts
spec:
  replicas: 2
---
apiVersion: http.keda.sh/v1alpha1
kind: HTTPScaledObject
metadata:
  annotations:
    httpscaledobject.keda.sh/skip-scaledobject-creation: "true"
  name: http
spec:
  scaleTargetRef:
    name: http-only-counts
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: "-100"
  labels:
    hpa-handover/hook: "true"
  name: hpa-handover-7da4d9fb2f
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: "-100"
  labels:
    hpa-handover/hook: "true"
  name: hpa-handover-7da4d9fb2f
rules:
- apiGroups:
  - apps
  resourceNames:
  - hpa-to-zero
  - outside
  - paused
  - paused-at-3
  - referenced
  - resumed
  resources:
  - deployments
  verbs:
  - get
  - patch
- apiGroups:
  - batch
  resourceNames:
  - hpa-handover-7da4d9fb2f
  resources:
  - jobs
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: "-100"
  labels:
    hpa-handover/hook: "true"
  name: hpa-handover-7da4d9fb2f
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hpa-handover-7da4d9fb2f
subjects:
- kind: ServiceAccount
  name: hpa-handover-7da4d9fb2f
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded
    argocd.argoproj.io/sync-wave: "-100"
  labels:
    hpa-handover/hook: "true"
  name: hpa-handover-7da4d9fb2f
spec:
  activeDeadlineSeconds: 120
  backoffLimit: 2
  podFailurePolicy:
    rules:
    - action: FailJob
      onExitCodes:
        containerName: clear
        operator: In
        values:
        - 2
  template:
    metadata:
      annotations:
        linkerd.io/inject: disabled
        sidecar.istio.io/inject: "false"
      labels:
        hpa-handover/hook: "true"
        sidecar.istio.io/inject: "false"
    spec:
      automountServiceAccountToken: true
      containers:
      - args:
        - clear
        - --job=hpa-handover-7da4d9fb2f
        - --leaves-zero=Deployment.apps/hpa-to-zero
        - --at-zero=Deployment.apps/outside=external
        - --at-zero=Deployment.apps/paused=paused
        - --leaves-zero=Deployment.apps/paused-at-3
        - --leaves-zero=Deployment.apps/referenced
        - --leaves-zero=Deployment.apps/resumed
        - Deployment.apps/hpa-to-zero
        - Deployment.apps/outside
        - Deployment.apps/paused
        - Deployment.apps/paused-at-3
        - Deployment.apps/referenced
        - Deployment.apps/resumed
        command:
        - hpa-handover
        image: hpa-handover:test
        name: clear
        resources:
          limits:
            cpu: 200m
            memory: 64Mi
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: hpa-handover-7da4d9fb2f
