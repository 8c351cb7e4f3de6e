- name: oauth2-proxy
  source: "https://github.com/oauth2-proxy/manifests/tree/fe328b0b3fca/helm/oauth2-proxy"
  charts: [oauth2-proxy]
  versions: ["10.7.0"]
  secrets:
  - {name: "{fullname}", unless: {proxyVarsAsSecrets: false}}
  - {name: "{fullname}-htpasswd-file", when: {htpasswdFile.enabled: true}}
  unreadDependencies: [redis-ha]
