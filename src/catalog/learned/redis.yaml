- name: redis
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/redis"
  charts: [redis]
  versions: ["23.1.1"]
  components:
  - {name: redis-master, secrets: [auth.existingSecret, master.extraEnvVarsSecret], unless: {sentinel.enabled: true}}
  - {name: redis-replicas, secrets: [auth.existingSecret, replica.extraEnvVarsSecret], unless: {sentinel.enabled: true}}
  secrets:
  - {name: "{fullname}", unless: {auth.enabled: false, auth.existingSecret: "*", auth.usePasswordFileFromSecret: false}}
  - {name: "{fullname}-svcbind", when: {serviceBindings.enabled: true}}
