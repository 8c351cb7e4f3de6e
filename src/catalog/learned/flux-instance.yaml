- name: flux-instance
  source: "https://github.com/controlplaneio-fluxcd/charts/tree/fc87d3b3f55b/charts/flux-instance"
  charts: [flux-instance]
  versions: ["0.49.0"]
  components:
  - {name: healthcheck, hook: [post-install], when: {healthcheck.enabled: true}}
