apiVersion: v1
kind: Namespace
metadata:
  name: hpa-handover
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Service
metadata:
  name: hpa-handover-webhook
  namespace: hpa-handover
  labels:
    app.kubernetes.io/name: hpa-handover-webhook
spec:
  selector:
    app.kubernetes.io/name: hpa-handover-webhook
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hpa-handover-webhook
  namespace: hpa-handover
  labels:
    app.kubernetes.io/name: hpa-handover-webhook
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: hpa-handover-webhook
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hpa-handover-webhook
    spec:
      serviceAccountName: hpa-handover-webhook
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hpa-handover-webhook
      containers:
        - name: webhook
          image: hpa-handover:dev
          command: [/usr/local/bin/hpa-handover-webhook]
          # The mode stays first: report/ patches it, and plan and audit read it.
          args: [--mode=keep]
          ports:
            - {name: https, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
          lifecycle:
            # The API server sends reviews to a pod until it learns that the pod has left the Service.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        # Holds a copy of the private key, so it stays off the node's disk.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hpa-handover-webhook
  namespace: hpa-handover
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: hpa-handover-webhook
