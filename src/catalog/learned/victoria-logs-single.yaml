- name: victoria-logs-single
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-logs-single"
  charts: [victoria-logs-single]
  versions: ["0.13.9"]
  unreadDependencies: [vector]
