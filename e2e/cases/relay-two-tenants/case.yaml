report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  Releases with different kubeConfig Secrets land in different clusters. One tenant's CoreDNS neither rescues
  nor endangers another tenant's Hubble Relay.
area: core
runs:
  - args: [admit, broken/request.yaml, --context, cluster, --context, broken/existing.yaml]
    expect: denied
    rule: wait-cycle
    mentions: [blue-cilium, blue-coredns]
  - args: [admit, broken-same-secret-name/request.yaml, --context, cluster, --context, broken-same-secret-name/existing.yaml]
    expect: denied
    rule: wait-cycle
    mentions: [blue-cilium, blue-coredns]
  - args: [check, cluster, broken]
    expect: error
    rule: wait-cycle
    mentions: [blue-cilium, blue-coredns]
  - args: [admit, fixed/request.yaml, --context, cluster, --context, fixed/existing.yaml]
    expect: clean
  - args: [admit, near-miss/request.yaml, --context, cluster, --context, near-miss/existing.yaml]
    expect: clean
  - args: [check, cluster, near-miss]
    expect: clean
