- name: prometheus-blackbox-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-blackbox-exporter"
  charts: [prometheus-blackbox-exporter]
  versions: ["11.17.2"]
  components:
  - {name: prometheus-blackbox-exporter, secrets: [configExistingSecretName], unless: {hostNetwork: true}}
  - {name: prometheus-blackbox-exporter, hostNetwork: true, secrets: [configExistingSecretName], when: {hostNetwork: true}}
