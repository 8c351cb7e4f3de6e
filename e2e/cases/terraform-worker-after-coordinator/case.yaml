report: canonical/observability-stack, "COS Terraform module tf-cos-3.0.6 stalls before worker applications are created on Canonical Kubernetes"
mechanism: >-
  The worker is created only after its coordinator, which stays blocked until a worker is related to it. That
  is a risk while creation does not wait for health, and a proven hang once something waits for the
  coordinator to be active in between.
area: terraform
runs:
  - args: [check, broken]
    expect: warning
    rule: peer-ordering
    mentions: [coordinator, worker]
  - args: [check, broken-explicit-wait]
    expect: error
    rule: peer-ordering
    mentions: [coordinator, worker]
  - args: [check, fixed]
    expect: clean
  - args: [check, near-miss]
    expect: clean
  - args: [check, near-miss-optional-relation]
    expect: clean
  - args: [check, near-miss-wait-at-end]
    expect: clean
