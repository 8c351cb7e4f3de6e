report: tried as a new user would
mechanism: >-
  The controller fails in the same way at every try, so the Kustomization is never ready: its path is misspelt, a
  listed file is absent, or two documents lack the line between them.
area: repositories
runs:
  - args: [check, wrong-path]
    expect: error
    mentions: [controlers]
  - args: [check, missing-file]
    expect: error
    mentions: [operator.yaml]
  - args: [check, no-separator]
    expect: error
    mentions: [namespace.yaml]
  - args: [check, fixed]
    expect: clean
