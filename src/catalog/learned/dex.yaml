- name: dex
  source: "https://github.com/dexidp/helm-charts/tree/c82afcc25e9d/charts/dex"
  charts: [dex]
  versions: ["0.24.0"]
  secrets:
  - {name: "{fullname}", unless: {configSecret.create: false, configSecret.name: "*"}}
