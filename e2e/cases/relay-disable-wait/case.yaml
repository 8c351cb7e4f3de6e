report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  A Cilium release that does not wait on install is Ready before Hubble Relay is, so CoreDNS can follow. The
  install and upgrade switches are independent, and the upgrade one does nothing for a new cluster.
area: core
runs:
  - args: [admit, coredns, --context, cluster, --context, broken]
    expect: denied
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, coredns, --context, cluster, --context, broken-jobs-only]
    expect: denied
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, coredns, --context, cluster, --context, fixed]
    expect: clean
  - args: [admit, coredns, --context, cluster, --context, fixed-install-only]
    expect: clean
  - args: [check, cluster, coredns, broken]
    expect: error
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [check, cluster, coredns, fixed]
    expect: clean
