- name: prometheus-adapter
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-adapter"
  charts: [prometheus-adapter]
  versions: ["5.3.0"]
  secrets:
  - {name: "{fullname}", when: {tls.enable: true}}
