- name: qdrant
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/qdrant/charts/qdrant"
  charts: [qdrant]
  versions: ["1.16.3"]
