- name: mysql
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/mysql"
  charts: [mysql]
  versions: ["14.0.5"]
  components:
  - {name: mysql, secrets: [auth.existingSecret, primary.extraEnvVarsSecret]}
  secrets:
  - {name: "{fullname}", unless: {auth.existingSecret: "*"}}
  - {name: "{fullname}-crt", when: {tls.enabled: true}}
