- name: kube-state-metrics
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/kube-state-metrics"
  charts: [kube-state-metrics]
  versions: ["8.4.0"]
  secrets:
  - {name: "{fullname}-kubeconfig", when: {kubeconfig.enabled: true}}
