policyType: raw
rules: []
mutating: false
executionMode: kubewarden-wapc
backgroundAudit: false
hostCapabilities: []
annotations:
  io.artifacthub.displayName: waitknot preflight
  io.artifacthub.keywords: deadlock, terraform, opentofu, juju, helm
  io.kubewarden.policy.title: waitknot-preflight
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Denies Terraform, chart templates and manifests that would wait forever, before they are applied
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: Reliability
  io.kubewarden.policy.severity: high
