- name: temporal
  source: "https://github.com/temporalio/helm-charts/tree/e51b7344c9b2/charts/temporal"
  charts: [temporal]
  versions: ["1.6.0"]
  components:
  - {name: temporal-admintools, secrets: [admintools.additionalEnvSecretName], unless: {admintools.enabled: false}}
  - {name: temporal-frontend, secrets: [server.additionalEnvSecretName, server.config.persistence.datastores.default.sql.existingSecret, server.config.persistence.datastores.visibility.sql.existingSecret], unless: {server.enabled: false}}
  - {name: temporal-history, secrets: [server.additionalEnvSecretName, server.config.persistence.datastores.default.sql.existingSecret, server.config.persistence.datastores.visibility.sql.existingSecret], unless: {server.enabled: false}}
  - {name: temporal-matching, secrets: [server.additionalEnvSecretName, server.config.persistence.datastores.default.sql.existingSecret, server.config.persistence.datastores.visibility.sql.existingSecret], unless: {server.enabled: false}}
  - {name: temporal-schema, hook: [pre-install], secrets: [admintools.additionalEnvSecretName, server.config.persistence.datastores.default.sql.existingSecret, server.config.persistence.datastores.visibility.sql.existingSecret], unless: {schema.useHelmHooks: false}}
  - {name: temporal-web, secrets: [web.additionalEnvSecretName], unless: {web.enabled: false}}
  - {name: temporal-worker, secrets: [server.additionalEnvSecretName, server.config.persistence.datastores.default.sql.existingSecret, server.config.persistence.datastores.visibility.sql.existingSecret], unless: {server.enabled: false}}
  - {name: temporal-schema, secrets: [admintools.additionalEnvSecretName, server.config.persistence.datastores.default.sql.existingSecret, server.config.persistence.datastores.visibility.sql.existingSecret], when: {schema.useHelmHooks: false}}
  - {name: temporal-namespace, hook: [post-install], when: {server.config.namespaces.create: true}}
  secrets:
  - {name: "{fullname}-default-store", unless: {server.config.persistence.datastores.default.sql.existingSecret: "*"}}
  - {name: "{fullname}-visibility-store", unless: {server.config.persistence.datastores.visibility.sql.existingSecret: "*"}}
