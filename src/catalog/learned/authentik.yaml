- name: authentik
  source: "https://github.com/goauthentik/helm/tree/3467b81701d2/charts/authentik"
  charts: [authentik]
  versions: ["2026.8.0"]
  components:
  - {name: authentik-server, secrets: [authentik.existingSecret.secretName], unless: {server.hostNetwork: true}}
  - {name: authentik-worker, secrets: [authentik.existingSecret.secretName], unless: {worker.hostNetwork: true}}
  - {name: authentik-server, hostNetwork: true, secrets: [authentik.existingSecret.secretName], when: {server.hostNetwork: true}}
  - {name: authentik-worker, hostNetwork: true, secrets: [authentik.existingSecret.secretName], when: {worker.hostNetwork: true}}
  secrets:
  - {name: "{fullname}", unless: {authentik.enabled: false, authentik.existingSecret.secretName: "*"}}
  - {name: "{release}-postgresql", when: {postgresql.enabled: true}}
