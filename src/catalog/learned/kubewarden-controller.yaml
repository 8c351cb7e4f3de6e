- name: kubewarden-controller
  source: "https://github.com/kubewarden/helm-charts/tree/148b1a901434/charts/kubewarden-controller"
  charts: [kubewarden-controller]
  versions: ["5.14.1"]
  components:
  - {name: kubewarden-controller, secrets: [telemetry.custom.otelCollectorCertificateSecret, telemetry.custom.otelCollectorClientCertificateSecret], unless: {hostNetwork: true}}
  - {name: kubewarden-controller, hostNetwork: true, secrets: [telemetry.custom.otelCollectorCertificateSecret, telemetry.custom.otelCollectorClientCertificateSecret], when: {hostNetwork: true}}
  - {name: delete-controller-job, hook: [post-install], when: {telemetry.metrics: true}}
  - {name: delete-controller-job, hook: [post-install], when: {telemetry.tracing: true}}
  secrets:
  - {name: kubewarden-audit-scanner-client-cert}
  - {name: kubewarden-ca}
  - {name: kubewarden-webhook-server-cert}
  unreadDependencies: [policy-reporter]
  webhooks:
  - {name: madmissionpolicy.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicies]}]}}
  - {name: madmissionpolicygroup.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicygroups]}]}}
  - {name: mclusteradmissionpolicy.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicies]}]}}
  - {name: mclusteradmissionpolicygroup.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicygroups]}]}}
  - {name: mpolicyserver.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [policyservers]}]}}
  - {name: vadmissionpolicy.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicies]}]}}
  - {name: vadmissionpolicygroup.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [admissionpolicygroups]}]}}
  - {name: vclusteradmissionpolicy.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicies]}]}}
  - {name: vclusteradmissionpolicygroup.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicygroups]}]}}
  - {name: vpolicyserver.kb.io, backend: kubewarden-controller, matches: {rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [policyservers]}]}}
