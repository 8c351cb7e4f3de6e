- name: memcached
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/memcached"
  charts: [memcached]
  versions: ["8.0.0"]
  components:
  - {name: memcached, secrets: [extraEnvVarsSecret], unless: {hostNetwork: true}}
  - {name: memcached, hostNetwork: true, secrets: [extraEnvVarsSecret], when: {hostNetwork: true}}
