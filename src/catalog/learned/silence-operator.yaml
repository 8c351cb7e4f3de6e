- name: silence-operator
  source: "https://github.com/giantswarm/silence-operator/tree/c36cc1eb9b33/helm/silence-operator"
  charts: [silence-operator]
  versions: ["0.21.0"]
  crds:
  - {group: monitoring.giantswarm.io, kinds: [Silence], unless: {crds.install: false}}
  - {group: observability.giantswarm.io, kinds: [Silence], unless: {crds.install: false}}
