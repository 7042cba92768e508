# When Argo CD's write would let a handed-over workload fall back to the default count, refuse it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hpa-handover-refuse
spec:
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
        operations: [UPDATE]
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [replicationcontrollers]
        operations: [UPDATE]
      - apiGroups: [argoproj.io]
        apiVersions: ["*"]
        resources: [rollouts]
        operations: [UPDATE]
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
    - name: falls
      expression: >-
        variables.defaulted && has(oldObject.spec) && has(oldObject.spec.replicas) && oldObject.spec.replicas > 1
  validations:
    # Server-side diff is a dry run that comes before the hook. Refusing it would lock the app in ComparisonError.
    - expression: >-
        (has(request.dryRun) && request.dryRun) || !(variables.byArgo && variables.handedOver && variables.falls)
      # On the default reason, Invalid, a forced sync deletes the workload and reports success.
      reason: Forbidden
      messageExpression: >-
        'hpa-handover: this write would cut ' + request.kind.kind + '/' + request.name + ' from ' +
        string(oldObject.spec.replicas) + ' pods to 1. Run a full sync, with hooks and without Replace; or run ' +
        '"hpa-handover clear -n ' + request.namespace + ' ' + request.kind.kind + '/' + request.name +
        '" and then sync without Replace'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hpa-handover-refuse
spec:
  policyName: hpa-handover-refuse
  validationActions: [Deny]
