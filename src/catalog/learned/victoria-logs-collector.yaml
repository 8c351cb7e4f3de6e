- name: victoria-logs-collector
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-logs-collector"
  charts: [victoria-logs-collector]
  versions: ["0.3.7"]
