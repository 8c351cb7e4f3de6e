- name: promtail
  source: "https://github.com/grafana/helm-charts/tree/7a0ab968961a/charts/promtail"
  charts: [promtail]
  versions: ["6.17.1"]
  secrets:
  - {name: "{fullname}", unless: {configmap.enabled: true}}
