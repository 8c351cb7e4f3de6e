- name: spegel
  source: "https://github.com/spegel-org/spegel/tree/v0.7.4/charts/spegel"
  charts: [spegel]
  versions: ["0.7.4"]
  components:
  - {name: spegel, passesLegacyWait: true, secrets: [basicAuthSecretName], tolerates: [CriticalAddonsOnly, "*", "*"]}
