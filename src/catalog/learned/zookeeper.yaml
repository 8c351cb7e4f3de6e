- name: zookeeper
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/zookeeper"
  charts: [zookeeper]
  versions: ["13.8.8"]
  components:
  - {name: zookeeper, secrets: [extraEnvVarsSecret]}
