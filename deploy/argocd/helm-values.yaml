# Values for the argo-cd Helm chart. Helm replaces lists, so merge these with any that you already set.
repoServer:
  extraContainers:
    - name: hpa-handover
      image: &image hpa-handover:dev # the one place to name your image
      # tini collects the processes that a timed-out render leaves. The plugin server does not.
      command: [/usr/bin/tini, --, /var/run/argocd/argocd-cmp-server]
      env:
        - name: HPA_HANDOVER_IMAGE
          value: *image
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
