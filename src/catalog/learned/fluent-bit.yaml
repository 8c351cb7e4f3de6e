- name: fluent-bit
  source: "https://github.com/fluent/helm-charts/tree/5b81bf7a5a5d/charts/fluent-bit"
  charts: [fluent-bit]
  versions: ["0.58.1"]
