- name: nats
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/nats/charts/nats"
  charts: [nats]
  versions: ["1.3.16"]
  components:
  - {name: nats-box, secrets: [natsBox.contexts.default.creds.secretName, natsBox.contexts.default.nkey.secretName, natsBox.contexts.default.tls.secretName], unless: {natsBox.enabled: false}}
  secrets:
  - {name: "{fullname}-box-contexts", unless: {natsBox.contextsSecret.name: "*", natsBox.enabled: false}}
