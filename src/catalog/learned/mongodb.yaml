- name: mongodb
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/mongodb"
  charts: [mongodb]
  versions: ["17.0.2"]
  components:
  - {name: mongodb, secrets: [extraEnvVarsSecret, auth.existingSecret]}
  secrets:
  - {name: "{fullname}", unless: {auth.enabled: false, auth.existingSecret: "*"}}
