- name: opentelemetry-operator
  source: "https://github.com/open-telemetry/opentelemetry-helm-charts/tree/dd5665c06f37/charts/opentelemetry-operator"
  charts: [opentelemetry-operator]
  versions: ["0.122.0"]
  components:
  - {name: opentelemetry-operator, secrets: [admissionWebhooks.secretName], unless: {hostNetwork: true}}
  - {name: opentelemetry-operator, hostNetwork: true, secrets: [admissionWebhooks.secretName], when: {hostNetwork: true}}
  crds:
  - {group: opentelemetry.io, kinds: [Instrumentation, OpAMPBridge, OpenTelemetryCollector, TargetAllocator], unless: {crds.create: false}}
  secrets:
  - {name: "{fullname}-controller-manager-service-cert", when: {admissionWebhooks.certManager.enabled: false}}
  webhooks:
  - {name: minstrumentation.kb.io, backend: opentelemetry-operator, matches: {rules: [{apiGroups: [opentelemetry.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [instrumentations], scope: Namespaced}]}, unless: {admissionWebhooks.create: false, admissionWebhooks.failurePolicy: Ignore}}
  - {name: mopentelemetrycollectorbeta.kb.io, backend: opentelemetry-operator, matches: {rules: [{apiGroups: [opentelemetry.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [opentelemetrycollectors], scope: Namespaced}]}, unless: {admissionWebhooks.create: false, admissionWebhooks.failurePolicy: Ignore}}
  - {name: vinstrumentationcreateupdate.kb.io, backend: opentelemetry-operator, matches: {rules: [{apiGroups: [opentelemetry.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [instrumentations], scope: Namespaced}]}, unless: {admissionWebhooks.create: false, admissionWebhooks.failurePolicy: Ignore}}
  - {name: vopentelemetrycollectorcreateupdatebeta.kb.io, backend: opentelemetry-operator, matches: {rules: [{apiGroups: [opentelemetry.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [opentelemetrycollectors], scope: Namespaced}]}, unless: {admissionWebhooks.create: false, admissionWebhooks.failurePolicy: Ignore}}
