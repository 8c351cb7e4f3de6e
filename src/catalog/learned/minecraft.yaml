- name: minecraft
  source: "https://github.com/itzg/minecraft-server-charts/tree/cd3d7109b40c/charts/minecraft"
  charts: [minecraft]
  versions: ["5.1.2"]
  secrets:
  - {name: "{fullname}-curseforge", unless: {minecraftServer.autoCurseForge.apiKey.existingSecret: "*"}}
  - {name: "{fullname}-rcon", unless: {minecraftServer.rcon.existingSecret: "*"}}
