- name: external-dns
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/external-dns/charts/external-dns"
  charts: [external-dns]
  versions: ["1.20.0"]
  crds:
  - {group: externaldns.k8s.io, kinds: [DNSEndpoint], skippable: true}
