report: https://github.com/cozystack/cozystack/issues/5164
mechanism: >-
  The Job that initialises OpenSearch security has failed with no retries left. The operator replaces it only
  when a checksum changes, so the cluster stays uninitialised until someone deletes the Job.
area: core
runs:
  - args: [admit, broken/job.yaml, --operation, audit, --context, operator, --context, broken, --cluster-domain, cozy.local]
    expect: denied
    rule: [stale-job, foreign-cluster-domain]
    mentions: [logs-securityconfig-update]
  - args: [check, operator, broken, --cluster-domain, cozy.local]
    expect: error
    rule: [stale-job, foreign-cluster-domain]
    mentions: [logs-securityconfig-update]
  - args: [admit, broken-right-domain/job.yaml, --operation, audit, --context, operator, --context, broken-right-domain, --cluster-domain, cozy.local]
    expect: denied
    rule: stale-job
    mentions: [logs-securityconfig-update]
  - args: [admit, broken/job.yaml, --operation, delete, --context, operator, --context, broken, --cluster-domain, cozy.local]
    expect: [warned, clean]
  - args: [admit, fixed/job.yaml, --operation, audit, --context, operator, --context, fixed, --cluster-domain, cozy.local]
    expect: clean
  - args: [check, operator, fixed, --cluster-domain, cozy.local]
    expect: clean
  - args: [admit, near-miss/job.yaml, --operation, audit, --context, operator, --context, near-miss, --cluster-domain, cozy.local]
    expect: clean
