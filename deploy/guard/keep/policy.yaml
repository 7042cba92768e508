# When Argo CD's write would let a handed-over workload fall back to the default count, keep the live one.
# Start one that is new, or at a zero that nothing else would end. internal/guard has this rule in Go.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: hpa-handover-keep
spec:
  reinvocationPolicy: Never
  failurePolicy: Fail
  matchConstraints:
    # By label, never by annotation: a Deployment's annotations are copied to its
    # ReplicaSets, which pass through 1 in every rollout.
    objectSelector:
      matchLabels:
        hpa-handover/autoscaled: "true"
    # No subresource is listed, so writes to /scale are never seen.
    resourceRules:
      - apiGroups: [apps]
        apiVersions: ["*"]
        resources: [deployments, statefulsets, replicasets]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [replicationcontrollers]
        operations: [CREATE, UPDATE]
      - apiGroups: [argoproj.io]
        apiVersions: ["*"]
        resources: [rollouts]
        operations: [CREATE, UPDATE]
  variables:
    # Under Replace, Argo CD sends no field manager, and is known by these names.
    # This variable stays first: operators patch /spec/variables/0/expression.
    - name: argoUsers
      expression: >-
        ['system:serviceaccount:argocd:argocd-application-controller',
         'system:serviceaccount:kube-system:argocd-manager',
         'system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller']
    # With no field manager, the API server names the writer's entry after its program.
    - name: argoManagers
      expression: "'^(?P<argocd>argocd-controller|argocd-application-controller)$'"
    - name: fieldManager
      expression: "has(request.options) && has(request.options.fieldManager) ? request.options.fieldManager : ''"
    # The last clause is Replace under impersonation, where the user is the project's account.
    - name: byArgo
      expression: >-
        request.userInfo.username in variables.argoUsers || variables.fieldManager == 'argocd-controller' ||
        (variables.fieldManager == '' && has(object.spec) && dyn(object.metadata).?managedFields.orValue([]).exists(e,
          e.?manager.orValue('').matches(variables.argoManagers) &&
          (!has(object.spec.replicas) || e.?fieldsV1[?'f:spec'][?'f:replicas'].hasValue())))
    # objectSelector also matches when only the old object has the label, as when an app leaves.
    - name: handedOver
      expression: object.metadata.?labels['hpa-handover/autoscaled'].orValue('') == 'true'
    # Admission sees a built-in kind after defaulting. A Rollout has no default.
    - name: defaulted
      expression: >-
        has(object.spec) && (!has(object.spec.replicas) ||
        (request.kind.kind != 'Rollout' && object.spec.replicas == 1))
    # -1 where there is no live count.
    - name: live
      expression: >-
        oldObject != null && has(oldObject.spec) && has(oldObject.spec.replicas) ? int(oldObject.spec.replicas) : -1
    # From here to zeroEnds, this is internal/claim/zero.go. Only a write at zero evaluates it.
    - name: owners
      expression: >-
        dyn(oldObject.metadata).?managedFields.orValue([]).filter(e, e.?fieldsV1[?'f:spec'][?'f:replicas'].hasValue())
    # The owners that are no deployer, by their names or by what they own: internal/deployer/identify.go.
    - name: scalers
      expression: >-
        variables.owners.filter(e, e.?subresource.orValue('') != '' || e.manager == 'hpa-handover' ||
          e.manager.matches('^(?P<neverDeploy>kube-controller-manager|keda|keda-.*|cluster-proportional-autoscaler.*|sablier.*|kubectl-edit|kubectl-patch|kubectl-set|kubectl-rollout|kubectl-annotate|kubectl-label|k9s|headlamp.*|Headlamp|dashboard|Lens|Freelens|node-fetch|Mozilla|argocd-server|flagger|rollouts-controller|kube-green|GoKubeDownscaler|gokubedownscaler|pykube-ng|velero.*|hpa-handover-reconciler)$') || !(
          e.manager.matches('^(?P<deployers>argocd-controller|argocd-application-controller|kubectl-client-side-apply|kubectl|kubectl-replace|helm|kustomize-controller|helm-controller|terraform-provider-helm.*|HashiCorp|Terraform|kapp|pulumi-kubernetes.*|pulumi-resource-kubernetes|fleetagent|configsync[.]gke[.]io|provider-kubernetes.*|deploy@.*)$') ||
          (e.operation == 'Apply' ? ['f:selector', 'f:workloadRef'].exists(f, e.fieldsV1[?'f:spec'][?f].hasValue()) :
            ['f:kubectl.kubernetes.io/last-applied-configuration', 'f:meta.helm.sh/release-name'].exists(f,
              e.fieldsV1[?'f:metadata'][?'f:annotations'][?f].hasValue()))
        )).map(e, string(e.manager))
    - name: wasKEDA
      expression: oldObject.metadata.?annotations['hpa-handover/autoscaler'].orValue('').contains('ScaledObject/')
    - name: zeroOwner
      expression: >-
        size(variables.scalers) > 0 ? (
          variables.scalers[0] == 'rollouts-controller' ? 'rollouts' :
          variables.scalers[0] == 'kube-controller-manager' ? 'hpa' :
          variables.scalers[0].matches('^(keda($|-)|hpa-handover$)') ? 'keda' : 'other') :
        (variables.owners.exists(e, e.manager == 'argocd-controller' && e.operation == 'Apply') ||
         (size(variables.owners) > 0 && oldObject.metadata.?labels['hpa-handover/autoscaled'].orValue('') != 'true')) ? 'git' :
        variables.wasKEDA ? 'keda' :
        oldObject.metadata.?annotations['hpa-handover/autoscaler'].orValue('').contains('HorizontalPodAutoscaler/') &&
        oldObject.metadata.?annotations['hpa-handover/at-zero'].orValue('') == 'keep' ? 'hpa' : 'other'
    - name: scaledBy
      expression: object.metadata.?annotations['hpa-handover/autoscaler'].orValue('')
    - name: zeroRule
      expression: >-
        object.metadata.?annotations['hpa-handover/at-zero'].orValue(
          variables.scaledBy.contains('ScaledObject/') ? 'keep' : variables.scaledBy == 'external' ? 'external' : 'start')
    - name: zeroEnds
      expression: >-
        variables.live == 0 && variables.zeroRule != 'keep' && (
          variables.zeroOwner == 'git' ||
          (variables.zeroOwner == 'keda' && (variables.zeroRule == 'start' || (variables.zeroRule == 'external' && variables.wasKEDA))) ||
          (variables.zeroOwner == 'rollouts' && variables.zeroRule in ['start', 'paused', 'external']) ||
          (variables.zeroOwner == 'hpa' && variables.zeroRule in ['start', 'paused']))
    - name: starting
      expression: oldObject == null || variables.zeroEnds
    # The hook writes under Argo CD's field manager too, but changes none of these.
    - name: releases
      expression: >-
        object.spec != oldObject.spec || oldObject.metadata.?labels['hpa-handover/autoscaled'].orValue('') != 'true' ||
        ['hpa-handover/autoscaler', 'hpa-handover/at-zero'].exists(key,
          object.metadata.?annotations[key].orValue('') != oldObject.metadata.?annotations[key].orValue(''))
    # With no claim on a zero, a sync that skips the hook leaves the zero in place.
    - name: acts
      expression: >-
        variables.defaulted || (has(object.spec) && object.spec.replicas == 0 && variables.zeroEnds && variables.releases)
    - name: initial
      expression: object.metadata.?annotations['hpa-handover/initial-replicas'].orValue('')
    - name: count
      expression: >-
        !variables.starting ? variables.live :
        variables.initial.matches('^[1-9][0-9]{0,8}$') ? int(variables.initial) : -1
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.byArgo && variables.handedOver && variables.acts && variables.count >= 0
          ? [JSONPatch{op: 'add', path: '/spec/replicas', value: variables.count}]
          : []
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: hpa-handover-keep
spec:
  policyName: hpa-handover-keep
