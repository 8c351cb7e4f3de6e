- name: prometheus-redis-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-redis-exporter"
  charts: [prometheus-redis-exporter]
  versions: ["6.29.0"]
