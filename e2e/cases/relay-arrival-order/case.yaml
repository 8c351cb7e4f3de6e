report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  In a remote cluster CoreDNS is installed only after the Cilium release is ready, and that release waits for
  Hubble Relay, which needs cluster DNS. Whichever release arrives second closes the loop.
area: core
runs:
  - args: [check, cluster, broken]
    expect: error
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, broken/cilium.yaml, broken/coredns.yaml, --context, cluster]
    expect: denied
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, broken/coredns.yaml, broken/cilium.yaml, --context, cluster]
    expect: denied
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, broken/cilium.yaml, --context, cluster]
    expect: [warned, clean]
  - args: [admit, broken/coredns.yaml, --context, cluster]
    expect: [warned, clean]
  - args: [check, cluster, fixed]
    expect: clean
  - args: [admit, fixed/coredns.yaml, --context, cluster, --context, fixed/cilium.yaml]
    expect: clean
  - args: [admit, fixed/cilium.yaml, --context, cluster, --context, fixed/coredns.yaml]
    expect: clean
  - args: [admit, near-miss/cilium.yaml, near-miss/coredns.yaml, --context, cluster]
    expect: clean
  - args: [check, cluster, near-miss-similar-name]
    expect: clean
