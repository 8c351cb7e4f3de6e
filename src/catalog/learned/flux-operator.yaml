- name: flux-operator
  source: "https://github.com/controlplaneio-fluxcd/charts/tree/fc87d3b3f55b/charts/flux-operator"
  charts: [flux-operator]
  versions: ["0.49.0"]
  crds:
  - {group: fluxcd.controlplane.io, kinds: [FluxInstance, FluxReport, ResourceSet, ResourceSetInputProvider], unless: {installCRDs: false}}
