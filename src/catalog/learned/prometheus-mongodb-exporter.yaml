- name: prometheus-mongodb-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-mongodb-exporter"
  charts: [prometheus-mongodb-exporter]
  versions: ["3.22.0"]
  components:
  - {name: prometheus-mongodb-exporter, secrets: [existingSecret.name]}
  secrets:
  - {name: "{fullname}", unless: {existingSecret.name: "*", serviceMonitor.multiTarget.enabled: true}}
