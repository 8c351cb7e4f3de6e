- name: etcd
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/etcd"
  charts: [etcd]
  versions: ["12.0.20"]
  components:
  - {name: etcd, secrets: [extraEnvVarsSecret, auth.rbac.existingSecret, auth.token.privateKey.existingSecret]}
  secrets:
  - {name: "{fullname}", unless: {auth.rbac.create: false, auth.rbac.existingSecret: "*"}}
  - {name: "{fullname}-jwt-token", unless: {auth.token.enabled: false, auth.token.privateKey.existingSecret: "*"}}
