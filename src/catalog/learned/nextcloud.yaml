- name: nextcloud
  source: "https://github.com/nextcloud/helm/tree/c968d8be417b/charts/nextcloud"
  charts: [nextcloud]
  versions: ["9.2.4"]
  secrets:
  - {name: "{fullname}", unless: {nextcloud.existingSecret.enabled: true}}
  - {name: "{release}-db", when: {mariadb.enabled: true}}
  - {name: "{release}-mariadb", when: {mariadb.enabled: true}}
  - {name: "{release}-db", when: {postgresql.enabled: true}}
  - {name: "{release}-postgresql", when: {postgresql.enabled: true}}
  - {name: "{release}-redis", when: {redis.enabled: true}}
  - {name: "{release}-db", when: {externalDatabase.enabled: true}}
  unreadDependencies: [collabora-online]
