- name: Flux
  source: https://github.com/fluxcd/flux2
  urls: [fluxcd/flux-manifests, fluxcd/flux2/, fluxcd/flux2.git]
  components:
  - {name: helm-controller, images: [fluxcd/helm-controller], provides: ["controller:helm.toolkit.fluxcd.io"]}
  - {name: kustomize-controller, images: [fluxcd/kustomize-controller], provides: ["controller:kustomize.toolkit.fluxcd.io"]}
  - {name: source-controller, images: [fluxcd/source-controller], provides: ["controller:source.toolkit.fluxcd.io"]}

- name: Argo CD
  source: https://github.com/argoproj/argo-helm/tree/main/charts/argo-cd
  charts: [argo-cd]
  urls: [argoproj/argo-cd]
  crds: [{group: argoproj.io, kinds: [Application, ApplicationSet, AppProject], unless: {crds.install: false}}]
  services: [{labels: {app.kubernetes.io/name: argocd-repo-server}}]

- name: podinfo
  source: https://github.com/stefanprodan/podinfo/tree/master/charts/podinfo
  charts: [podinfo]
  # The Service's name label holds the release's name.
  services: [{unless: {service.enabled: false}}]
  components: [{name: podinfo, passesLegacyWait: true}]
