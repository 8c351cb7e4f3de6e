- name: keycloak
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/keycloak"
  charts: [keycloak]
  versions: ["25.4.0"]
  components:
  - {name: keycloak, secrets: [extraEnvVarsSecret, trustedCertsExistingSecret, auth.existingSecret, postgresql.auth.existingSecret]}
  - {name: postgresql, secrets: [postgresql.auth.existingSecret, postgresql.primary.extraEnvVarsSecret, postgresql.primary.initdb.scriptsSecret, postgresql.primary.preInitDb.scriptsSecret, postgresql.global.postgresql.auth.existingSecret], unless: {postgresql.primary.hostNetwork: true}}
  - {name: postgresql, hostNetwork: true, secrets: [postgresql.auth.existingSecret, postgresql.primary.extraEnvVarsSecret, postgresql.primary.initdb.scriptsSecret, postgresql.primary.preInitDb.scriptsSecret, postgresql.global.postgresql.auth.existingSecret], when: {postgresql.primary.hostNetwork: true}}
  - {name: keycloak-keycloak-config-cli, hook: [post-install], when: {keycloakConfigCli.enabled: true}}
  secrets:
  - {name: "{fullname}", unless: {auth.existingSecret: "*"}}
  - {name: "{release}-postgresql", unless: {postgresql.auth.existingSecret: "*", postgresql.global.postgresql.auth.existingSecret: "*"}}
  - {name: "{fullname}-crt", when: {tls.enabled: true}}
