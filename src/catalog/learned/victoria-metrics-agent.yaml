- name: victoria-metrics-agent
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-metrics-agent"
  charts: [victoria-metrics-agent]
  versions: ["0.46.0"]
