- name: prometheus-json-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-json-exporter"
  charts: [prometheus-json-exporter]
  versions: ["0.19.2"]
