- name: trivy-operator
  source: "https://github.com/aquasecurity/trivy-operator/tree/1006872c1463/deploy/helm"
  charts: [trivy-operator]
  versions: ["0.34.0"]
  components:
  - {name: trivy-operator, secrets: [operator.valuesFromSecret]}
  crds:
  - {group: aquasecurity.github.io, kinds: [ClusterComplianceReport, ClusterConfigAuditReport, ClusterInfraAssessmentReport, ClusterRbacAssessmentReport, ClusterSbomReport, ClusterVulnerabilityReport, ConfigAuditReport, ExposedSecretReport, InfraAssessmentReport, RbacAssessmentReport, SbomReport, VulnerabilityReport], skippable: true}
  secrets:
  - {name: trivy-operator, unless: {policiesBundle.existingSecret: true}}
  - {name: trivy-operator-trivy-config, unless: {trivy.existingSecret: true}}
