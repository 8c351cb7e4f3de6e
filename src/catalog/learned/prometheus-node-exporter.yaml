- name: prometheus-node-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-node-exporter"
  charts: [prometheus-node-exporter]
  versions: ["4.56.1"]
