- name: External Secrets Operator
  source: https://github.com/external-secrets/external-secrets/tree/v0.10.4/deploy/charts/external-secrets
  charts: [external-secrets]
  crds:
  - {group: external-secrets.io, unless: {installCRDs: false}}
  - {group: generators.external-secrets.io, unless: {installCRDs: false}}
  services:
  - {labels: {app.kubernetes.io/name: external-secrets-webhook}, unless: {webhook.create: false}}
  components:
  - name: external-secrets
    images: [external-secrets]
    unless: {createOperator: false, hostNetwork: true}
    provides: ["controller:external-secrets.io"]
  - name: external-secrets
    when: {hostNetwork: true}
    unless: {createOperator: false, tolerations: "*", global.tolerations: "*"}
    hostNetwork: true
    provides: ["controller:external-secrets.io"]
  - {name: external-secrets-webhook, unless: {webhook.create: false, webhook.hostNetwork: true}}
  webhooks:
  - name: validate.externalsecret.external-secrets.io
    backend: external-secrets-webhook
    matches:
      rules: [{apiGroups: [external-secrets.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [externalsecrets, secretstores, clustersecretstores]}]
    unless: {webhook.create: false, webhook.hostNetwork: true, webhook.failurePolicy: Ignore}
  kinds:
  - group: external-secrets.io
    kind: ExternalSecret
    secret: [spec.target.name, metadata.name]
    noSecret: {spec.target.creationPolicy: [Merge, None]}
    after: {field: spec.secretStoreRef, defaultKind: SecretStore}
    argocdHealth: true
  - {group: external-secrets.io, kind: SecretStore, logins: spec.provider, argocdHealth: true}
  - {group: external-secrets.io, kind: ClusterSecretStore, clusterScoped: true, logins: spec.provider, argocdHealth: true}
  - {group: external-secrets.io, kind: ClusterExternalSecret, clusterScoped: true}

- name: Sealed Secrets
  source: https://github.com/bitnami-labs/sealed-secrets/tree/main/helm/sealed-secrets
  charts: [sealed-secrets]
  crds: [{group: bitnami.com, kinds: [SealedSecret], skippable: true}]
  services:
  - {labels: {app.kubernetes.io/name: sealed-secrets}, unless: {createController: false}}
  components:
  - name: sealed-secrets
    images: [sealed-secrets-controller]
    unless: {createController: false, hostNetwork: true}
    provides: ["controller:bitnami.com"]
  - name: sealed-secrets
    when: {hostNetwork: true}
    unless: {createController: false, tolerations: "*"}
    hostNetwork: true
    provides: ["controller:bitnami.com"]
  kinds:
  - {group: bitnami.com, kind: SealedSecret, secret: [metadata.name], argocdHealth: true}

- name: Vault Secrets Operator
  source: https://github.com/hashicorp/vault-secrets-operator
  charts: [vault-secrets-operator]
  crds: [{group: secrets.hashicorp.com, skippable: true}]
  services: [{labels: {app.kubernetes.io/name: vault-secrets-operator}}]
  components:
  - {name: vault-secrets-operator, images: [hashicorp/vault-secrets-operator], provides: ["controller:secrets.hashicorp.com"]}
  kinds:
  - {group: secrets.hashicorp.com, kind: VaultStaticSecret, secret: [spec.destination.name], noSecret: {spec.destination.create: [false, null]}}
  - {group: secrets.hashicorp.com, kind: VaultDynamicSecret, secret: [spec.destination.name], noSecret: {spec.destination.create: [false, null]}}
  - {group: secrets.hashicorp.com, kind: VaultPKISecret, secret: [spec.destination.name], noSecret: {spec.destination.create: [false, null]}}

- name: 1Password operator
  source: https://github.com/1Password/onepassword-operator
  components:
  - {name: onepassword-operator, images: [onepassword-operator], provides: ["controller:onepassword.com"]}
  kinds:
  - {group: onepassword.com, kind: OnePasswordItem, secret: [metadata.name]}
