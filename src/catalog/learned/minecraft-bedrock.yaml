- name: minecraft-bedrock
  source: "https://github.com/itzg/minecraft-server-charts/tree/cd3d7109b40c/charts/minecraft-bedrock"
  charts: [minecraft-bedrock]
  versions: ["2.9.0"]
