- name: mariadb-galera
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/mariadb-galera"
  charts: [mariadb-galera]
  versions: ["16.0.2"]
  components:
  - {name: mariadb-galera, secrets: [existingSecret, extraEnvVarsSecret]}
  secrets:
  - {name: "{fullname}", unless: {existingSecret: "*"}}
