- name: prometheus-smartctl-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-smartctl-exporter"
  charts: [prometheus-smartctl-exporter]
  versions: ["0.17.1"]
