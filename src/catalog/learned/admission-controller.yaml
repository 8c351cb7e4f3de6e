- name: admission-controller
  source: "https://github.com/kubewarden/helm-charts/tree/148b1a901434/charts/admission-controller"
  charts: [admission-controller]
  versions: ["6.0.2"]
  components:
  - {name: admission-controller, secrets: [telemetry.custom.otelCollectorCertificateSecret, telemetry.custom.otelCollectorClientCertificateSecret], unless: {hostNetwork: true}}
  - {name: admission-controller, hostNetwork: true, secrets: [telemetry.custom.otelCollectorCertificateSecret, telemetry.custom.otelCollectorClientCertificateSecret], when: {hostNetwork: true}}
  - {name: delete-controller-job, hook: [post-install], when: {telemetry.metrics: true}}
  - {name: delete-controller-job, hook: [post-install], when: {telemetry.tracing: true}}
  crds:
  - {group: openreports.io, kinds: [ClusterReport, Report], unless: {installOpenReportsCRDs: false}}
  - {group: policies.kubewarden.io, kinds: [AdmissionPolicy, AdmissionPolicyGroup, ClusterAdmissionPolicy, ClusterAdmissionPolicyGroup, PolicyServer]}
  - {group: wgpolicyk8s.io, kinds: [ClusterPolicyReport, PolicyReport], when: {installPolicyReportCRDs: true}}
  secrets:
  - {name: kubewarden-audit-scanner-client-cert}
  - {name: kubewarden-ca}
  - {name: kubewarden-webhook-server-cert}
  - {name: policy-reporter-config, when: {auditScanner.policyReporter: true}}
  - {name: policy-reporter-ui-config, when: {auditScanner.policyReporter: true}}
  - {name: policy-reporter-ui-default-cluster, when: {auditScanner.policyReporter: true}}
  webhooks:
  - {name: madmissionpolicy.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicies]}]}}
  - {name: madmissionpolicygroup.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicygroups]}]}}
  - {name: mclusteradmissionpolicy.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicies]}]}}
  - {name: mclusteradmissionpolicygroup.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicygroups]}]}}
  - {name: vadmissionpolicy.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicies]}]}}
  - {name: vadmissionpolicygroup.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicygroups]}]}}
  - {name: vclusteradmissionpolicy.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicies]}]}}
  - {name: vclusteradmissionpolicygroup.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicygroups]}]}}
  - {name: vpolicyserver.kb.io, backend: admission-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [policyservers]}]}}
