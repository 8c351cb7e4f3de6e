- name: mariadb
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/mariadb"
  charts: [mariadb]
  versions: ["23.0.1"]
  components:
  - {name: mariadb, secrets: [auth.existingSecret, primary.extraEnvVarsSecret]}
  secrets:
  - {name: "{fullname}", unless: {auth.existingSecret: "*"}}
  - {name: "{fullname}-crt", when: {tls.enabled: true}}
