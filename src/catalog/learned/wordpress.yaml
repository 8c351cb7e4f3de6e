- name: wordpress
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/wordpress"
  charts: [wordpress]
  versions: ["27.0.0"]
  components:
  - {name: mariadb, secrets: [mariadb.auth.existingSecret, mariadb.primary.extraEnvVarsSecret], unless: {mariadb.enabled: false}}
  - {name: wordpress, secrets: [existingSecret, extraEnvVarsSecret, smtpExistingSecret, mariadb.auth.existingSecret]}
  secrets:
  - {name: "{fullname}", unless: {existingSecret: "*"}}
  - {name: "{release}-mariadb", unless: {mariadb.auth.existingSecret: "*", mariadb.enabled: false}}
  - {name: "{fullname}-externaldb", when: {mariadb.enabled: false}}
  - {name: "{release}-mariadb-crt", when: {mariadb.tls.enabled: true}}
