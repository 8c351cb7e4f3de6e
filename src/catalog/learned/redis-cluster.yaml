- name: redis-cluster
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/redis-cluster"
  charts: [redis-cluster]
  versions: ["13.0.5"]
  components:
  - {name: redis-cluster, secrets: [existingSecret, redis.extraEnvVarsSecret], unless: {cluster.externalAccess.enabled: true, redis.hostNetwork: true}}
  - {name: redis-cluster, hostNetwork: true, secrets: [existingSecret, redis.extraEnvVarsSecret], unless: {cluster.externalAccess.enabled: true}, when: {redis.hostNetwork: true}}
  secrets:
  - {name: "{fullname}", unless: {existingSecret: "*", usePassword: false}}
  - {name: "{fullname}-svc-binding", when: {serviceBindings.enabled: true}}
