- name: minio
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/minio"
  charts: [minio]
  versions: ["17.0.23"]
  components:
  - {name: minio, secrets: [extraEnvVarsSecret, auth.existingSecret]}
  - {name: minio-console, secrets: [console.extraEnvVarsSecret], unless: {console.enabled: false}}
  - {name: minio-provisioning, hook: [post-install], when: {provisioning.enabled: true}}
  secrets:
  - {name: "{fullname}", unless: {auth.existingSecret: "*"}}
  - {name: "{fullname}-ca-crt", when: {tls.enabled: true}}
  - {name: "{fullname}-crt", when: {tls.enabled: true}}
