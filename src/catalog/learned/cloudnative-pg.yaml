- name: cloudnative-pg
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/postgres-operator/charts/cloudnative-pg"
  charts: [cloudnative-pg]
  versions: ["0.27.1"]
  components:
  - {name: cloudnative-pg, unless: {hostNetwork: true}}
  - {name: cloudnative-pg, hostNetwork: true, when: {hostNetwork: true}}
  crds:
  - {group: postgresql.cnpg.io, kinds: [Backup, Cluster, ClusterImageCatalog, Database, FailoverQuorum, ImageCatalog, Pooler, Publication, ScheduledBackup, Subscription], unless: {crds.create: false}}
  secrets:
  - {name: cnpg-controller-manager-config, when: {config.secret: true}}
  unreadDependencies: [cluster]
  webhooks:
  - {name: mbackup.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [backups]}]}, unless: {webhook.mutating.create: false, webhook.mutating.failurePolicy: Ignore}}
  - {name: mcluster.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusters]}]}, unless: {webhook.mutating.create: false, webhook.mutating.failurePolicy: Ignore}}
  - {name: mdatabase.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [databases]}]}, unless: {webhook.mutating.create: false, webhook.mutating.failurePolicy: Ignore}}
  - {name: mscheduledbackup.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [scheduledbackups]}]}, unless: {webhook.mutating.create: false, webhook.mutating.failurePolicy: Ignore}}
  - {name: vbackup.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [backups]}]}, unless: {webhook.validating.create: false, webhook.validating.failurePolicy: Ignore}}
  - {name: vcluster.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusters]}]}, unless: {webhook.validating.create: false, webhook.validating.failurePolicy: Ignore}}
  - {name: vdatabase.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [databases]}]}, unless: {webhook.validating.create: false, webhook.validating.failurePolicy: Ignore}}
  - {name: vpooler.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [poolers]}]}, unless: {webhook.validating.create: false, webhook.validating.failurePolicy: Ignore}}
  - {name: vscheduledbackup.cnpg.io, backend: cloudnative-pg, matches: {rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [scheduledbackups]}]}, unless: {webhook.validating.create: false, webhook.validating.failurePolicy: Ignore}}
