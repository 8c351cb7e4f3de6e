- name: prometheus-pushgateway
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-pushgateway"
  charts: [prometheus-pushgateway]
  versions: ["3.8.0"]
