# The webhook can write only Events and its own certificate. It cannot read or write a workload.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hpa-handover-webhook
  namespace: hpa-handover
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-handover-webhook
rules:
  - {apiGroups: [autoscaling, extensions], resources: [horizontalpodautoscalers], verbs: [get, list, watch]}
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, list, watch]}
  - {apiGroups: [http.keda.sh], resources: [httpscaledobjects], verbs: [get, list, watch]}
  - {apiGroups: [datadoghq.com], resources: [watermarkpodautoscalers, datadogpodautoscalers], verbs: [get, list, watch]}
  - {apiGroups: [autoscaling.gke.io], resources: [multidimpodautoscalers], verbs: [get, list, watch]}
  - {apiGroups: [custompodautoscaler.com], resources: [custompodautoscalers], verbs: [get, list, watch]}
  # The count of a Rollout's workloadRef.
  - {apiGroups: [apps], resources: [deployments/scale], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hpa-handover-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hpa-handover-webhook}
subjects:
  - {kind: ServiceAccount, name: hpa-handover-webhook, namespace: hpa-handover}
---
# The rest is for the certificate. With --cert-dir, none of it is needed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-handover-webhook-certificate
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [hpa-handover]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hpa-handover-webhook-certificate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hpa-handover-webhook-certificate}
subjects:
  - {kind: ServiceAccount, name: hpa-handover-webhook, namespace: hpa-handover}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hpa-handover-webhook-certificate
  namespace: hpa-handover
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [hpa-handover-webhook], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hpa-handover-webhook-certificate
  namespace: hpa-handover
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hpa-handover-webhook-certificate}
subjects:
  - {kind: ServiceAccount, name: hpa-handover-webhook, namespace: hpa-handover}
