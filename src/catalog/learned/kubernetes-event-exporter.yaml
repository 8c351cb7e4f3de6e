- name: kubernetes-event-exporter
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/kubernetes-event-exporter"
  charts: [kubernetes-event-exporter]
  versions: ["3.6.4"]
  components:
  - {name: kubernetes-event-exporter, secrets: [extraEnvVarsSecret]}
