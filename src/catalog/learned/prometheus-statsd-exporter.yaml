- name: prometheus-statsd-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-statsd-exporter"
  charts: [prometheus-statsd-exporter]
  versions: ["1.0.0"]
