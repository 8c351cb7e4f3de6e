- name: mc-router
  source: "https://github.com/itzg/minecraft-server-charts/tree/cd3d7109b40c/charts/mc-router"
  charts: [mc-router]
  versions: ["1.4.1"]
