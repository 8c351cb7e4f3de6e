report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  Hubble Relay is switched on after both releases are Ready. DNS already answers, so the upgrade works today;
  only the next rebuild would hang.
area: core
runs:
  - args: [admit, enable-relay, --context, cluster, --context, running]
    expect: warned
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, enable-relay-from-git, --context, cluster, --context, running]
    expect: warned
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [check, cluster, running-with-relay]
    expect: warning
    rule: wait-cycle
    mentions: [demo-cilium, demo-coredns]
  - args: [admit, running-with-relay, --operation, audit, --context, cluster, --context, running-with-relay]
    expect: denied
  - args: [admit, near-miss, --context, cluster, --context, running]
    expect: clean
