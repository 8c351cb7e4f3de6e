- name: loki-distributed
  source: "https://github.com/grafana/helm-charts/tree/7a0ab968961a/charts/loki-distributed"
  charts: [loki-distributed]
  versions: ["0.80.6"]
  secrets:
  - {name: "{fullname}-config", when: {loki.configAsSecret: true}}
