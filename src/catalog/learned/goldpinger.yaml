- name: goldpinger
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/goldpinger/charts/goldpinger"
  charts: [goldpinger]
  versions: ["1.0.1"]
