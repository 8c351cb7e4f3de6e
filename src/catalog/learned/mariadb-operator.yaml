- name: mariadb-operator
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/mariadb-operator/charts/mariadb-operator"
  charts: [mariadb-operator]
  versions: ["25.10.2"]
  components:
  - {name: mariadb-operator-webhook, unless: {currentNamespaceOnly: true, webhook.enabled: false, webhook.hostNetwork: true}}
  - {name: mariadb-operator-webhook, hostNetwork: true, unless: {currentNamespaceOnly: true, webhook.enabled: false}, when: {webhook.hostNetwork: true}}
  crds:
  - {group: k8s.mariadb.com, kinds: [Backup, Connection, Database, ExternalMariaDB, Grant, MariaDB, MaxScale, PhysicalBackup, Restore, SqlJob, User], when: {crds.enabled: true}}
  webhooks:
  - {name: vbackup-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [backups]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vconnection-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [connections]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vdatabase-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [databases]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vgrant-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [grants]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vmariadb-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [mariadbs]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vmaxscale-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [maxscales]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vphysicalbackup-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [physicalbackups]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vrestore-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [restores]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vsqljob-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [sqljobs]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
  - {name: vuser-v1alpha1.kb.io, backend: mariadb-operator-webhook, matches: {rules: [{apiGroups: [k8s.mariadb.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [users]}]}, unless: {currentNamespaceOnly: true, webhook.enabled: false}}
