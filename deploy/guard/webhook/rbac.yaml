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
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [hpa-handover], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hpa-handover-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hpa-handover-webhook}
subjects:
  - {kind: ServiceAccount, name: hpa-handover-webhook, namespace: hpa-handover}
