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
