- name: postgresql-ha
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/postgresql-ha"
  charts: [postgresql-ha]
  versions: ["16.3.4"]
  components:
  - {name: postgresql-ha-pgpool, secrets: [pgpool.customUsersSecret, pgpool.existingSecret, pgpool.extraEnvVarsSecret, pgpool.initdbScriptsSecret, postgresql.existingSecret, global.pgpool.existingSecret, global.postgresql.existingSecret]}
  - {name: postgresql-ha-postgresql, secrets: [pgpool.existingSecret, postgresql.existingSecret, postgresql.extraEnvVarsSecret, postgresql.initdbScriptsSecret, global.pgpool.existingSecret, global.postgresql.existingSecret], unless: {postgresql.hostNetwork: true}}
  - {name: postgresql-ha-postgresql, hostNetwork: true, secrets: [pgpool.existingSecret, postgresql.existingSecret, postgresql.extraEnvVarsSecret, postgresql.initdbScriptsSecret, global.pgpool.existingSecret, global.postgresql.existingSecret], when: {postgresql.hostNetwork: true}}
  secrets:
  - {name: "{fullname}-pgpool", unless: {global.pgpool.existingSecret: "*", pgpool.existingSecret: "*"}}
  - {name: "{fullname}-postgresql", unless: {global.postgresql.existingSecret: "*", postgresql.existingSecret: "*"}}
