- name: opencost
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/opencost/charts/opencost"
  charts: [opencost]
  versions: ["2.5.23"]
  components:
  - {name: opencost, secrets: [opencost.cloudIntegrationSecret, opencost.prometheus.existingSecretName]}
  secrets:
  - {name: "{fullname}-plugins-config", when: {plugins.enabled: true}}
