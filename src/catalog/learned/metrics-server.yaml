- name: metrics-server
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/metrics-server/charts/metrics-server"
  charts: [metrics-server]
  versions: ["3.12.2"]
