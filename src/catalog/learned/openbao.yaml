- name: openbao
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/openbao/charts/openbao"
  charts: [openbao]
  versions: ["0.25.7"]
  components:
  - {name: openbao-agent-injector, secrets: [injector.certs.secretName], unless: {injector.hostNetwork: true}}
  - {name: openbao-agent-injector, hostNetwork: true, secrets: [injector.certs.secretName], when: {injector.hostNetwork: true}}
