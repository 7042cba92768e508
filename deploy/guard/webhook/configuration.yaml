apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hpa-handover
webhooks:
  - name: hpa-handover-webhook.hpa-handover.svc
    admissionReviewVersions: [v1]
    # The webhook adds caBundle.
    clientConfig:
      service: {namespace: hpa-handover, name: hpa-handover-webhook, path: /mutate}
    # While the webhook is down, releases go on as with no guard.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: NoneOnDryRun
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, hpa-handover]}
        - {key: hpa-handover/mode, operator: NotIn, values: [disabled]}
    # No subresource is listed, so writes to /scale are never seen.
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, replicasets]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [replicationcontrollers]
        operations: [CREATE, UPDATE]
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        resources: [rollouts]
        operations: [CREATE, UPDATE]
    # These only spare the webhook writes that it would leave alone. It checks each of them again.
    matchConditions:
      # This condition stays first: operators patch it. Under Replace, Argo CD sends no field manager, and the API
      # server names its entry after the program.
      - name: deployer
        expression: >-
          request.?options.?fieldManager.orValue('') in ['argocd-controller', 'kubectl-client-side-apply', 'kubectl', 'helm'] ||
          (request.?options.?fieldManager.orValue('') == '' && object.metadata.?managedFields.orValue([]).exists(e,
            e.?manager.orValue('') in ['argocd-controller', 'argocd-application-controller', 'argocd'] &&
            (!object.?spec.?replicas.hasValue() || e.?fieldsV1[?'f:spec'][?'f:replicas'].hasValue())))
      - name: creates-or-lowers-or-handed-over-at-zero
        expression: >-
          oldObject == null || object.?spec.?replicas.orValue(1) < oldObject.?spec.?replicas.orValue(1) ||
          (oldObject.?spec.?replicas.orValue(1) == 0 && object.metadata.?labels[?'hpa-handover/autoscaled'].orValue('') == 'true')
      - name: handed-over-or-not-exempt
        expression: >-
          object.metadata.?labels[?'hpa-handover/autoscaled'].orValue('') == 'true' || !(
            object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false)) ||
            object.metadata.?annotations[?'hpa-handover/mode'].orValue('') == 'disabled' ||
            object.metadata.?annotations[?'argocd.argoproj.io/hook'].hasValue() ||
            object.metadata.?annotations[?'helm.sh/hook'].orValue('crd-install') != 'crd-install')
