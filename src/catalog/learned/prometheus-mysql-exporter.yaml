- name: prometheus-mysql-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-mysql-exporter"
  charts: [prometheus-mysql-exporter]
  versions: ["2.14.0"]
  components:
  - {name: prometheus-mysql-exporter, secrets: [mysql.existingConfigSecret.name]}
  secrets:
  - {name: "{fullname}-config", unless: {mysql.existingConfigSecret.name: "*"}}
  - {name: "{fullname}-cloudsqlsecret", when: {cloudsqlproxy.enabled: true}}
