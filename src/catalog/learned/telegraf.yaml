- name: telegraf
  source: "https://github.com/influxdata/helm-charts/tree/4595ef4a57f0/charts/telegraf"
  charts: [telegraf]
  versions: ["1.8.74"]
