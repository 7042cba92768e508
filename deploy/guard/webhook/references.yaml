# Lets namespace, namePrefix and nameSuffix reach the policies' parameters.
nameReference:
  - kind: MutatingWebhookConfiguration
    fieldSpecs:
      - {kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef/name}
      - {kind: ClusterRole, path: rules/resourceNames}
  - kind: ServiceAccount
    fieldSpecs:
      - {kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef}
  - kind: ValidatingAdmissionPolicy
    fieldSpecs:
      - {kind: ValidatingAdmissionPolicyBinding, path: spec/policyName}
