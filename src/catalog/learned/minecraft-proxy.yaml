- name: minecraft-proxy
  source: "https://github.com/itzg/minecraft-server-charts/tree/cd3d7109b40c/charts/minecraft-proxy"
  charts: [minecraft-proxy]
  versions: ["3.9.0"]
  secrets:
  - {name: "{fullname}-rcon", unless: {minecraftProxy.rcon.existingSecret: "*"}}
