- name: tempo
  source: "https://github.com/grafana-community/helm-charts/tree/3386a1156177/charts/tempo"
  charts: [tempo]
  versions: ["2.2.4"]
