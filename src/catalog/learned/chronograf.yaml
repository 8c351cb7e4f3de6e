- name: chronograf
  source: "https://github.com/influxdata/helm-charts/tree/4595ef4a57f0/charts/chronograf"
  charts: [chronograf]
  versions: ["1.2.6"]
  components:
  - {name: chronograf, secrets: [envFromSecret]}
