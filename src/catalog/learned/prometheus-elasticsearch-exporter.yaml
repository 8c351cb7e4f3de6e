- name: prometheus-elasticsearch-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-elasticsearch-exporter"
  charts: [prometheus-elasticsearch-exporter]
  versions: ["7.4.0"]
  components:
  - {name: prometheus-elasticsearch-exporter, secrets: [envFromSecret]}
