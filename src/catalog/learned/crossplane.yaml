- name: crossplane
  source: "https://github.com/crossplane/crossplane/tree/v2.3.4/cluster/charts/crossplane"
  charts: [crossplane]
  versions: ["2.3.4"]
  secrets:
  - {name: crossplane-root-ca}
  - {name: crossplane-tls-client}
  - {name: crossplane-tls-server}
