- name: prometheus
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus"
  charts: [prometheus]
  versions: ["29.27.0"]
  components:
  - {name: prometheus-server, secrets: [server.configFromSecret], unless: {server.hostNetwork: true}}
  - {name: prometheus-server, hostNetwork: true, secrets: [server.configFromSecret], when: {server.hostNetwork: true}}
  secrets:
  - {name: "{release}-kube-state-metrics-kubeconfig", when: {kube-state-metrics.kubeconfig.enabled: true}}
