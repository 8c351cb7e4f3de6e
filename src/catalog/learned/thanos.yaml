- name: thanos
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/thanos"
  charts: [thanos]
  versions: ["17.6.0"]
  components:
  - {name: thanos-query, secrets: [existingHttpConfigSecret, query.extraEnvVarsSecret], unless: {query.enabled: false}}
  - {name: thanos-query-frontend, secrets: [existingHttpConfigSecret, queryFrontend.extraEnvVarsSecret], unless: {queryFrontend.enabled: false}}
  secrets:
  - {name: "{release}-minio", when: {minio.enabled: true}}
