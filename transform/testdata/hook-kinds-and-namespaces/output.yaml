apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/web
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: web
  namespace: shop
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  maxReplicas: 10
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/old
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: old
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: old
spec:
  maxReplicas: 10
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: old
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    hpa-handover/autoscaler: external
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: db
spec:
  paused: false
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    hpa-handover/autoscaler: external
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: set
spec:
  paused: false
---
apiVersion: v1
kind: ReplicationController
metadata:
  annotations:
    hpa-handover/autoscaler: HorizontalPodAutoscaler/rc
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: rc
spec:
  paused: false
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rc
spec:
  scaleTargetRef:
    kind: ReplicationController
    name: rc
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: other
spec:
  paused: false
  replicas: 2
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    hpa-handover/autoscaler: ScaledObject/canary
    hpa-handover/initial-replicas: "2"
  labels:
    hpa-handover/autoscaled: "true"
  name: canary
  namespace: other
spec:
  paused: false
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: canary
  namespace: other
spec:
  scaleTargetRef:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: canary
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
  name: hpa-handover-team-shop-1933d4c0e1
  namespace: other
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
  name: hpa-handover-team-shop-1933d4c0e1
  namespace: other
rules:
- apiGroups:
  - argoproj.io
  resourceNames:
  - canary
  resources:
  - rollouts
  verbs:
  - get
  - patch
- apiGroups:
  - batch
  resourceNames:
  - hpa-handover-team-shop-1933d4c0e1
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
  name: hpa-handover-team-shop-1933d4c0e1
  namespace: other
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hpa-handover-team-shop-1933d4c0e1
subjects:
- kind: ServiceAccount
  name: hpa-handover-team-shop-1933d4c0e1
  namespace: other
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
  name: hpa-handover-team-shop-1933d4c0e1
  namespace: other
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
        - --job=hpa-handover-team-shop-1933d4c0e1
        - --namespace=other
        - --leaves-zero=Rollout.argoproj.io/canary
        - Rollout.argoproj.io/canary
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
      serviceAccountName: hpa-handover-team-shop-1933d4c0e1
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
  name: hpa-handover-team-shop-6eab0e8b98
  namespace: shop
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
  name: hpa-handover-team-shop-6eab0e8b98
  namespace: shop
rules:
- apiGroups:
  - apps
  resourceNames:
  - old
  - web
  resources:
  - deployments
  verbs:
  - get
  - patch
- apiGroups:
  - apps
  resourceNames:
  - db
  resources:
  - statefulsets
  verbs:
  - get
  - patch
- apiGroups:
  - apps
  resourceNames:
  - set
  resources:
  - replicasets
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - rc
  resources:
  - replicationcontrollers
  verbs:
  - get
  - patch
- apiGroups:
  - autoscaling
  resourceNames:
  - old
  - web
  - rc
  resources:
  - horizontalpodautoscalers
  verbs:
  - get
- apiGroups:
  - batch
  resourceNames:
  - hpa-handover-team-shop-6eab0e8b98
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
  name: hpa-handover-team-shop-6eab0e8b98
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hpa-handover-team-shop-6eab0e8b98
subjects:
- kind: ServiceAccount
  name: hpa-handover-team-shop-6eab0e8b98
  namespace: shop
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
  name: hpa-handover-team-shop-6eab0e8b98
  namespace: shop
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
        - --job=hpa-handover-team-shop-6eab0e8b98
        - --namespace=shop
        - --scaled-by=Deployment.apps/old=HorizontalPodAutoscaler.autoscaling/old
        - --scaled-by=Deployment.apps/web=HorizontalPodAutoscaler.autoscaling/web
        - --at-zero=ReplicaSet.apps/set=external
        - --scaled-by=ReplicationController/rc=HorizontalPodAutoscaler.autoscaling/rc
        - --at-zero=StatefulSet.apps/db=external
        - Deployment.apps/old
        - Deployment.apps/web
        - ReplicaSet.apps/set
        - ReplicationController/rc
        - StatefulSet.apps/db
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
      serviceAccountName: hpa-handover-team-shop-6eab0e8b98
