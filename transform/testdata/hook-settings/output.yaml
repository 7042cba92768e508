apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    hpa-handover/autoscaler: external
    hpa-handover/initial-replicas: "2"
    hpa-handover/mode: enabled
  labels:
    hpa-handover/autoscaled: "true"
  name: web
spec:
  paused: false
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: "-5"
  labels:
    hpa-handover/hook: "true"
  name: hpa-handover-9deebb9842
spec:
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
    - port: 443
      protocol: TCP
    - port: 6443
      protocol: TCP
    - port: 8443
      protocol: TCP
    - port: 16443
      protocol: TCP
  podSelector:
    matchLabels:
      hpa-handover/hook: "true"
  policyTypes:
  - Egress
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded
    argocd.argoproj.io/sync-wave: "-5"
  labels:
    hpa-handover/hook: "true"
  name: hpa-handover-9deebb9842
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
        - --job=hpa-handover-9deebb9842
        - --at-zero=Deployment.apps/web=external
        - Deployment.apps/web
        command:
        - hpa-handover
        image: hpa-handover:test
        name: clear
        resources:
          limits:
            cpu: 1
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
      imagePullSecrets:
      - name: pull
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: high
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: own
