- name: argo-cd
  source: "https://github.com/argoproj/argo-helm/tree/af0a9310bacb/charts/argo-cd"
  charts: [argo-cd]
  versions: ["10.1.1"]
  components:
  - {name: argocd-redis-secret-init, hook: [pre-install], unless: {redisSecretInit.enabled: false}}
  crds:
  - {group: argoproj.io, kinds: [AppProject, Application, ApplicationSet], unless: {crds.install: false}}
  secrets:
  - {name: argocd-notifications-secret, unless: {notifications.enabled: false, notifications.secret.create: false, notifications.secret.name: "*"}}
  - {name: argocd-secret, unless: {configs.secret.createSecret: false}}
  - {name: argocd-dex-server-tls, when: {dex.certificateSecret.enabled: true}}
  - {name: argocd-repo-server-tls, when: {repoServer.certificateSecret.enabled: true}}
  - {name: argocd-server-tls, when: {server.certificateSecret.enabled: true}}
  unreadDependencies: [redis-ha]
