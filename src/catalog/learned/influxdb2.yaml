- name: influxdb2
  source: "https://github.com/influxdata/helm-charts/tree/4595ef4a57f0/charts/influxdb2"
  charts: [influxdb2]
  versions: ["2.1.2"]
  secrets:
  - {name: "{fullname}-auth"}
