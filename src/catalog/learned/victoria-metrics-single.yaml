- name: victoria-metrics-single
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-metrics-single"
  charts: [victoria-metrics-single]
  versions: ["0.45.0"]
