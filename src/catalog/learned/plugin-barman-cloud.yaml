- name: plugin-barman-cloud
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/postgres-operator/charts/plugin-barman-cloud"
  charts: [plugin-barman-cloud]
  versions: ["0.7.0"]
  crds:
  - {group: barmancloud.cnpg.io, kinds: [ObjectStore], unless: {crds.create: false}}
