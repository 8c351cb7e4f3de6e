- name: prometheus-nats-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-nats-exporter"
  charts: [prometheus-nats-exporter]
  versions: ["2.23.2"]
