- name: victoria-metrics-cluster
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-metrics-cluster"
  charts: [victoria-metrics-cluster]
  versions: ["0.49.0"]
  secrets:
  - {name: "{fullname}-vmauth", when: {vmauth.enabled: true}}
