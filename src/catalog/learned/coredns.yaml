- name: coredns
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/coredns/charts/coredns"
  charts: [coredns]
  versions: ["1.46.0"]
