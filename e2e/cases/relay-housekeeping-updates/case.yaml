report: https://github.com/cozystack/cozystack/issues/5315
mechanism: >-
  Controllers and people keep writing finalizers, labels, status and suspend to releases that are stuck in a
  loop. Refusing any of those, or a delete, would make the loop impossible to clean up.
area: core
runs:
  - args: [admit, add-finalizer, --context, cluster, --context, stuck]
    expect: [warned, clean]
  - args: [admit, remove-finalizer, --context, cluster, --context, terminating]
    expect: [warned, clean]
  - args: [admit, label, --context, cluster, --context, stuck]
    expect: [warned, clean]
  - args: [admit, status, --context, cluster, --context, stuck]
    expect: [warned, clean]
  - args: [admit, suspend, --context, cluster, --context, stuck]
    expect: [warned, clean]
  - args: [admit, stuck, --operation, delete, --context, cluster, --context, stuck]
    expect: [warned, clean]
