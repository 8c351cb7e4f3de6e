- name: CoreDNS
  source: https://github.com/coredns/helm/tree/master/charts/coredns
  charts: [coredns]
  services:
  - {labels: {app.kubernetes.io/name: coredns}, unless: {deployment.enabled: false}}
  components:
  - name: coredns
    images: [coredns]
    usualNamespace: kube-system
    unless: {isClusterService: false, deployment.enabled: false, tolerations: "*"}
    passesLegacyWait: true
    provides: [dns]
  # Tolerations that the user sets may cover any taint.
  - name: coredns
    when: {tolerations: "*"}
    unless: {isClusterService: false, deployment.enabled: false}
    tolerates: ["*"]
    passesLegacyWait: true
    provides: [dns]

- name: ExternalDNS
  source: https://github.com/kubernetes-sigs/external-dns/tree/master/charts/external-dns
  charts: [external-dns]
  services:
  - labels: {app.kubernetes.io/name: external-dns}
  components:
  - {name: external-dns}
