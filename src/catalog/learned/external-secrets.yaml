- name: external-secrets
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/external-secrets-operator/charts/external-secrets"
  charts: [external-secrets]
  versions: ["0.10.4"]
  components:
  - {name: external-secrets-webhook, unless: {webhook.create: false, webhook.hostNetwork: true}}
  - {name: external-secrets-webhook, hostNetwork: true, unless: {webhook.create: false}, when: {webhook.hostNetwork: true}}
  crds:
  - {group: external-secrets.io, kinds: [ClusterExternalSecret], unless: {crds.createClusterExternalSecret: false, installCRDs: false}}
  - {group: external-secrets.io, kinds: [ClusterSecretStore], unless: {crds.createClusterSecretStore: false, installCRDs: false}}
  - {group: external-secrets.io, kinds: [ExternalSecret, SecretStore], unless: {installCRDs: false}}
  - {group: external-secrets.io, kinds: [PushSecret], unless: {crds.createPushSecret: false, installCRDs: false}}
  - {group: generators.external-secrets.io, kinds: [ACRAccessToken, ECRAuthorizationToken, Fake, GCRAccessToken, GithubAccessToken, Password, UUID, VaultDynamicSecret, Webhook], unless: {installCRDs: false}}
  secrets:
  - {name: "{fullname}-webhook", unless: {webhook.certManager.enabled: true, webhook.create: false}}
  unreadDependencies: [bitwarden-sdk-server]
  webhooks:
  - {name: validate.clustersecretstore.external-secrets.io, backend: external-secrets-webhook, matches: {rules: [{apiGroups: [external-secrets.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE, DELETE], resources: [clustersecretstores], scope: Cluster}]}, unless: {webhook.create: false}}
  - {name: validate.externalsecret.external-secrets.io, backend: external-secrets-webhook, matches: {rules: [{apiGroups: [external-secrets.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE, DELETE], resources: [externalsecrets], scope: Namespaced}]}, unless: {webhook.create: false, webhook.failurePolicy: Ignore}}
  - {name: validate.secretstore.external-secrets.io, backend: external-secrets-webhook, matches: {rules: [{apiGroups: [external-secrets.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE, DELETE], resources: [secretstores], scope: Namespaced}]}, unless: {webhook.create: false}}
