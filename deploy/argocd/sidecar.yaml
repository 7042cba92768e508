apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    metadata:
      annotations:
        # The hook's image. image-fields.yaml has Kustomize rename it together with the container's.
        hpa-handover/image: hpa-handover:dev
    spec:
      containers:
        # Kustomize puts a patch's containers first. This keeps the repo server as kubectl's default.
        - name: argocd-repo-server
        - name: hpa-handover
          image: hpa-handover:dev
          # tini collects the processes that a timed-out render leaves. The plugin server does not.
          command: [/usr/bin/tini, --, /var/run/argocd/argocd-cmp-server]
          env:
            - name: HPA_HANDOVER_IMAGE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['hpa-handover/image']
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            # For remote bases over SSH.
            - {name: ssh-known-hosts, mountPath: /app/config/ssh}
            # Not the repo server's own tmp, which holds every repo's checkout.
            - {name: hpa-handover-tmp, mountPath: /tmp}
      volumes:
        - {name: hpa-handover-tmp, emptyDir: {}}
