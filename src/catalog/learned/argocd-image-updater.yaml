- name: argocd-image-updater
  source: "https://github.com/argoproj/argo-helm/tree/af0a9310bacb/charts/argocd-image-updater"
  charts: [argocd-image-updater]
  versions: ["1.2.4"]
  crds:
  - {group: argocd-image-updater.argoproj.io, kinds: [ImageUpdater], unless: {crds.install: false}}
  secrets:
  - {name: "{fullname}-tls", when: {certificateSecret.enabled: true}}
