- name: argo-events
  source: "https://github.com/argoproj/argo-helm/tree/af0a9310bacb/charts/argo-events"
  charts: [argo-events]
  versions: ["2.4.22"]
  crds:
  - {group: argoproj.io, kinds: [EventBus, EventSource, Sensor], unless: {crds.install: false}}
