- name: postgresql
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/postgresql"
  charts: [postgresql]
  versions: ["17.1.0"]
  components:
  - {name: postgresql, secrets: [auth.existingSecret, primary.extraEnvVarsSecret, primary.initdb.scriptsSecret, primary.preInitDb.scriptsSecret, global.postgresql.auth.existingSecret], unless: {primary.hostNetwork: true}}
  - {name: postgresql, hostNetwork: true, secrets: [auth.existingSecret, primary.extraEnvVarsSecret, primary.initdb.scriptsSecret, primary.preInitDb.scriptsSecret, global.postgresql.auth.existingSecret], when: {primary.hostNetwork: true}}
  secrets:
  - {name: "{fullname}", unless: {auth.enablePostgresUser: false, auth.existingSecret: "*", global.postgresql.auth.existingSecret: "*"}}
