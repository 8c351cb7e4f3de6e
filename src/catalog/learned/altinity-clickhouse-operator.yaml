- name: altinity-clickhouse-operator
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/clickhouse-operator/charts/altinity-clickhouse-operator"
  charts: [altinity-clickhouse-operator]
  versions: ["0.25.2"]
  crds:
  - {group: clickhouse-keeper.altinity.com, kinds: [ClickHouseKeeperInstallation], skippable: true}
  - {group: clickhouse.altinity.com, kinds: [ClickHouseInstallation, ClickHouseInstallationTemplate, ClickHouseOperatorConfiguration], skippable: true}
  secrets:
  - {name: "{fullname}", unless: {secret.create: false}}
