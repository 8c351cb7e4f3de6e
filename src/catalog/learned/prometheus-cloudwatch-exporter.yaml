- name: prometheus-cloudwatch-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-cloudwatch-exporter"
  charts: [prometheus-cloudwatch-exporter]
  versions: ["0.28.1"]
  components:
  - {name: prometheus-cloudwatch-exporter, secrets: [aws.secret.name]}
  secrets:
  - {name: "{fullname}", unless: {aws.secret.name: "*"}}
