- name: influxdb
  source: "https://github.com/influxdata/helm-charts/tree/4595ef4a57f0/charts/influxdb"
  charts: [influxdb]
  versions: ["4.12.5"]
  secrets:
  - {name: "{fullname}-auth", when: {setDefaultUser.enabled: true}}
