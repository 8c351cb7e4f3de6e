- name: sealed-secrets
  source: "https://github.com/bitnami-labs/sealed-secrets/tree/86671a8851be/helm/sealed-secrets"
  charts: [sealed-secrets]
  versions: ["2.18.5"]
  crds:
  - {group: bitnami.com, kinds: [SealedSecret], skippable: true}
