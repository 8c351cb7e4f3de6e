- name: nginx
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/nginx"
  charts: [nginx]
  versions: ["22.1.1"]
  components:
  - {name: nginx, secrets: [extraEnvVarsSecret, tls.existingSecret], unless: {hostNetwork: true}}
  - {name: nginx, hostNetwork: true, secrets: [extraEnvVarsSecret, tls.existingSecret], when: {hostNetwork: true}}
  secrets:
  - {name: "{fullname}-tls", unless: {tls.enabled: false, tls.existingSecret: "*"}}
