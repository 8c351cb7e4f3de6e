- name: OpenSearch operator
  source: https://github.com/opensearch-project/opensearch-k8s-operator/tree/v2.8.0
  charts: [opensearch-operator]
  crds: [{group: opensearch.opster.io, unless: {installCRDs: false}}]
  services:
  - labels: {control-plane: controller-manager}
  components:
  - name: opensearch-operator
    images: [opensearch-operator]
    passesLegacyWait: true
    provides: ["controller:opensearch.opster.io"]
    domainEnv: DNS_BASE
  jobs:
  # Later versions retry a failed Job, and give it a backoffLimit of 1.
  - {ownerGroup: opensearch.opster.io, ownerKind: OpenSearchCluster, nameSuffix: -securityconfig-update, when: {spec.backoffLimit: 0}}

- name: CockroachDB
  source: https://github.com/cockroachdb/cockroach-operator/issues/470
  components:
  - {name: cockroachdb, images: [cockroach], quorum: {peers: ["--join"], probe: "ready=1"}}

- name: CloudNativePG
  source: https://github.com/cloudnative-pg/charts/tree/main/charts/cloudnative-pg
  charts: [cloudnative-pg]
  urls: [cloudnative-pg/cloudnative-pg/]
  crds: [{group: postgresql.cnpg.io, unless: {crds.create: false}}]
  services: [{labels: {app.kubernetes.io/name: cloudnative-pg}}]
  components:
  - {name: cloudnative-pg, images: [cloudnative-pg], unless: {hostNetwork: true}, provides: ["controller:postgresql.cnpg.io"]}
  webhooks:
  - name: mcluster.cnpg.io
    backend: cloudnative-pg
    matches:
      rules: [{apiGroups: [postgresql.cnpg.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusters]}]
    unless: {hostNetwork: true, webhook.mutating.create: false, webhook.mutating.failurePolicy: Ignore}
