- name: victoria-metrics-alert
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-metrics-alert"
  charts: [victoria-metrics-alert]
  versions: ["0.47.0"]
