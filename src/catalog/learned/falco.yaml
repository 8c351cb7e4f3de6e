- name: falco
  source: "https://github.com/falcosecurity/charts/tree/548458c6e66d/charts/falco"
  charts: [falco]
  versions: ["9.1.0"]
  components:
  - {name: falco, passesLegacyWait: true, secrets: [certs.existingClientSecret, certs.existingSecret], tolerates: [node-role.kubernetes.io/master, node-role.kubernetes.io/control-plane]}
  secrets:
  - {name: "{fullname}sidekick", when: {falcosidekick.enabled: true}}
  - {name: falco-talon-config, when: {responseActions.enabled: true}}
