- name: psmdb-operator
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/mongodb-operator/charts/psmdb-operator"
  charts: [psmdb-operator]
  versions: ["1.22.0"]
  crds:
  - {group: psmdb.percona.com, kinds: [PerconaServerMongoDB, PerconaServerMongoDBBackup, PerconaServerMongoDBRestore], skippable: true}
