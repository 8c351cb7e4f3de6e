- name: ghost
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/ghost"
  charts: [ghost]
  versions: ["25.0.5"]
  components:
  - {name: mysql, secrets: [mysql.auth.existingSecret, mysql.primary.extraEnvVarsSecret], unless: {mysql.enabled: false}}
  secrets:
  - {name: "{fullname}", unless: {existingSecret: "*"}}
  - {name: "{release}-mysql", unless: {mysql.auth.existingSecret: "*", mysql.enabled: false}}
  - {name: "{fullname}-externaldb", when: {mysql.enabled: false}}
  - {name: "{release}-mysql-crt", when: {mysql.tls.enabled: true}}
