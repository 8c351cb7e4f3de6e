- name: alertmanager
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/alertmanager"
  charts: [alertmanager]
  versions: ["1.42.0"]
