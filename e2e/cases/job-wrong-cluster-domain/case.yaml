report: https://github.com/cozystack/cozystack/issues/5164
mechanism: >-
  An operator creates a run-once Job that polls a Service of this cluster under cluster.local, but the
  cluster's domain is cozy.local. The name never resolves and the loop has no exit.
area: core
runs:
  - args: [admit, broken, --context, cluster, --cluster-domain, cozy.local]
    expect: denied
    rule: foreign-cluster-domain
    mentions: [logs-securityconfig-update, cluster.local, cozy.local]
  - args: [admit, broken, --context, cluster, --context, dns]
    expect: [denied, warned]
    rule: foreign-cluster-domain
    mentions: [logs-securityconfig-update, cluster.local, cozy.local]
  - args: [check, cluster, broken, --cluster-domain, cozy.local]
    expect: error
    rule: foreign-cluster-domain
    mentions: [logs-securityconfig-update, cluster.local, cozy.local]
  - args: [admit, fixed, --context, cluster, --cluster-domain, cozy.local]
    expect: clean
  - args: [admit, fixed, --context, cluster, --context, dns]
    expect: clean
  - args: [admit, fixed, --context, cluster]
    expect: [warned, clean]
  - args: [admit, broken, --context, cluster, --context, dns-two-zones]
    expect: clean
  - args: [admit, near-miss, --context, cluster, --cluster-domain, cozy.local]
    expect: clean
  - args: [admit, near-miss-short-name, --context, cluster, --cluster-domain, cozy.local]
    expect: clean
