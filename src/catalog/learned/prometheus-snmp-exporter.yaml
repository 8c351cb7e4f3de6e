- name: prometheus-snmp-exporter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-snmp-exporter"
  charts: [prometheus-snmp-exporter]
  versions: ["9.17.1"]
