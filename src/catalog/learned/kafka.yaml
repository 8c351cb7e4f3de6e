- name: kafka
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/kafka"
  charts: [kafka]
  versions: ["32.4.4"]
  components:
  - {name: kafka-controller, secrets: [existingKraftSecret, extraEnvVarsSecret, controller.extraEnvVarsSecret, sasl.existingSecret], unless: {controller.hostNetwork: true}}
  - {name: kafka-controller, hostNetwork: true, secrets: [existingKraftSecret, extraEnvVarsSecret, controller.extraEnvVarsSecret, sasl.existingSecret], when: {controller.hostNetwork: true}}
  - {name: kafka-provisioning, hook: [post-install], when: {provisioning.enabled: true}}
  secrets:
  - {name: "{fullname}-kraft", unless: {existingKraftSecret: "*"}}
  - {name: "{fullname}-user-passwords", unless: {sasl.existingSecret: "*"}}
