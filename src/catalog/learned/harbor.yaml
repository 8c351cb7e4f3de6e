- name: harbor
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/harbor/charts/harbor"
  charts: [harbor]
  versions: ["1.19.1"]
  components:
  - {name: harbor-core, secrets: [caSecretName, core.existingSecret, core.existingXsrfSecret, core.secretName, jobservice.existingSecret, database.external.existingSecret, registry.credentials.existingSecret]}
  - {name: harbor-jobservice, secrets: [core.existingSecret, jobservice.existingSecret, registry.credentials.existingSecret]}
  - {name: harbor-registry, secrets: [core.existingSecret, jobservice.existingSecret, registry.existingSecret, registry.credentials.existingSecret, persistence.imageChartStorage.azure.existingSecret, persistence.imageChartStorage.swift.existingSecret]}
  secrets:
  - {name: "{fullname}-core"}
  - {name: "{fullname}-database"}
  - {name: "{fullname}-ingress", unless: {expose.tls.enabled: false}}
  - {name: "{fullname}-jobservice"}
  - {name: "{fullname}-registry"}
  - {name: "{fullname}-registry-htpasswd", unless: {registry.credentials.existingSecret: "*"}}
  - {name: "{fullname}-registryctl"}
  - {name: "{fullname}-trivy", unless: {trivy.enabled: false}}
  - {name: "{fullname}-core-internal-tls", when: {internalTLS.enabled: true}}
  - {name: "{fullname}-jobservice-internal-tls", when: {internalTLS.enabled: true}}
  - {name: "{fullname}-portal-internal-tls", when: {internalTLS.enabled: true}}
  - {name: "{fullname}-registry-internal-tls", when: {internalTLS.enabled: true}}
  - {name: "{fullname}-trivy-internal-tls", when: {internalTLS.enabled: true}}
  - {name: "{fullname}-exporter", when: {metrics.enabled: true}}
