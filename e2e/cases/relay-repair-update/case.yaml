report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  The Cilium and CoreDNS releases are already stuck on each other. Updates that cut the loop pass in silence,
  and requests that leave it as it was are not refused.
area: core
runs:
  - args: [check, cluster, stuck]
    expect: error
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, stuck, --operation, audit, --context, cluster, --context, stuck]
    expect: denied
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, drop-dependency, --context, cluster, --context, stuck]
    expect: clean
  - args: [admit, disable-relay, --context, cluster, --context, stuck]
    expect: clean
  - args: [admit, longer-timeout, --context, cluster, --context, stuck]
    expect: warned
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, new-dependent, --context, cluster, --context, stuck]
    expect: [warned, clean]
