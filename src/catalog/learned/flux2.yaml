- name: flux2
  source: "https://github.com/fluxcd-community/helm-charts/tree/82a385b005eb/charts/flux2"
  charts: [flux2]
  versions: ["2.18.3"]
  components:
  - {name: flux-check, hook: [pre-install]}
  - {name: kustomize-controller, secrets: [kustomizeController.envFrom.secret.name], unless: {kustomizeController.create: false}}
  crds:
  - {group: helm.toolkit.fluxcd.io, kinds: [HelmRelease], unless: {helmController.create: false, installCRDs: false}}
  - {group: image.toolkit.fluxcd.io, kinds: [ImagePolicy, ImageRepository], unless: {imageReflectionController.create: false, installCRDs: false}}
  - {group: image.toolkit.fluxcd.io, kinds: [ImageUpdateAutomation], unless: {imageAutomationController.create: false, installCRDs: false}}
  - {group: kustomize.toolkit.fluxcd.io, kinds: [Kustomization], unless: {installCRDs: false, kustomizeController.create: false}}
  - {group: notification.toolkit.fluxcd.io, kinds: [Alert, Provider, Receiver], unless: {installCRDs: false, notificationController.create: false}}
  - {group: source.toolkit.fluxcd.io, kinds: [Bucket, ExternalArtifact, GitRepository, HelmChart, HelmRepository, OCIRepository], unless: {installCRDs: false, sourceController.create: false}}
  - {group: source.extensions.fluxcd.io, kinds: [ArtifactGenerator], when: {sourceWatcher.create: true}}
