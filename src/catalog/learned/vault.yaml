- name: vault
  source: "https://github.com/hashicorp/vault-helm/tree/aa1c92e4addd"
  charts: [vault]
  versions: ["0.34.1"]
  components:
  - {name: vault, secrets: [server.enterpriseLicense.secretName], unless: {server.hostNetwork: true}}
  - {name: vault-agent-injector, secrets: [injector.certs.secretName], unless: {injector.hostNetwork: true}}
  - {name: vault-agent-injector, hostNetwork: true, secrets: [injector.certs.secretName], when: {injector.hostNetwork: true}}
  - {name: vault, hostNetwork: true, secrets: [server.enterpriseLicense.secretName], when: {server.hostNetwork: true}}
