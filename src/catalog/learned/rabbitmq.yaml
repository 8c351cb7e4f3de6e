- name: rabbitmq
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/rabbitmq"
  charts: [rabbitmq]
  versions: ["16.0.16"]
  components:
  - {name: rabbitmq, secrets: [advancedConfigurationExistingSecret, configurationExistingSecret, extraEnvVarsSecret, initScriptsSecret, auth.existingErlangSecret, auth.existingPasswordSecret]}
  secrets:
  - {name: "{fullname}"}
  - {name: "{fullname}-config", unless: {configurationExistingSecret: "*"}}
