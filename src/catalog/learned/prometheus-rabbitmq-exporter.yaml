- name: prometheus-rabbitmq-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-rabbitmq-exporter"
  charts: [prometheus-rabbitmq-exporter]
  versions: ["2.1.2"]
  components:
  - {name: prometheus-rabbitmq-exporter, secrets: [rabbitmq.existingPasswordSecret, rabbitmq.existingUserSecret]}
  secrets:
  - {name: "{fullname}"}
