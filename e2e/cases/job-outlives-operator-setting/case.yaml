report: https://github.com/cozystack/cozystack/issues/5164
mechanism: >-
  An update corrects the operator's DNS_BASE, but a Job it made earlier has the old domain in its immutable
  template and is not replaced. The update is right and must pass; the leftover Job needs a warning.
area: core
runs:
  - args: [admit, update, --context, operator, --context, broken, --cluster-domain, cozy.local]
    expect: warned
    rule: [stale-job, foreign-cluster-domain]
    mentions: [logs-securityconfig-update]
  - args: [admit, update, --context, operator, --context, fixed, --cluster-domain, cozy.local]
    expect: clean
  - args: [admit, update, --context, operator, --context, near-miss, --cluster-domain, cozy.local]
    expect: clean
