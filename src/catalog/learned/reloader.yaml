- name: reloader
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/reloader/charts/reloader"
  charts: [reloader]
  versions: ["2.0.0"]
