- name: telegraf-ds
  source: "https://github.com/influxdata/helm-charts/tree/4595ef4a57f0/charts/telegraf-ds"
  charts: [telegraf-ds]
  versions: ["1.1.53"]
