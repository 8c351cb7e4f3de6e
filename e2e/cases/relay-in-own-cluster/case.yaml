report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  The same Relay and CoreDNS loop, but without kubeConfig. Flux runs in that very cluster and so already has a
  network and DNS: the loop is a risk for a rebuild, not a proven hang.
area: core
runs:
  - args: [check, cluster, broken]
    expect: warning
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, broken, --context, cluster]
    expect: warned
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [check, cluster, fixed]
    expect: clean
