- name: prometheus-kafka-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-kafka-exporter"
  charts: [prometheus-kafka-exporter]
  versions: ["3.1.1"]
  secrets:
  - {name: "{release}-kafka-kraft", when: {kafka.enabled: true}}
  - {name: "{release}-kafka-user-passwords", when: {kafka.enabled: true}}
