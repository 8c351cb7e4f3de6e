- name: fluentd
  source: "https://github.com/fluent/helm-charts/tree/5b81bf7a5a5d/charts/fluentd"
  charts: [fluentd]
  versions: ["0.6.0"]
