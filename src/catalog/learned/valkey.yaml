- name: valkey
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/valkey"
  charts: [valkey]
  versions: ["4.0.2"]
  components:
  - {name: valkey-primary, secrets: [auth.existingSecret, primary.extraEnvVarsSecret], unless: {sentinel.enabled: true}}
  - {name: valkey-replicas, secrets: [auth.existingSecret, replica.extraEnvVarsSecret], unless: {sentinel.enabled: true}}
  secrets:
  - {name: "{fullname}", unless: {auth.enabled: false, auth.existingSecret: "*", auth.usePasswordFileFromSecret: false}}
