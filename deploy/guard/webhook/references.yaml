# Lets namePrefix and nameSuffix rename the backstop's parameter.
nameReference:
  - kind: MutatingWebhookConfiguration
    fieldSpecs:
      - {kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef/name}
      - {kind: ClusterRole, path: rules/resourceNames}
  - kind: ValidatingAdmissionPolicy
    fieldSpecs:
      - {kind: ValidatingAdmissionPolicyBinding, path: spec/policyName}
