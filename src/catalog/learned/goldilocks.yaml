- name: goldilocks
  source: "https://github.com/FairwindsOps/charts/tree/21a94b6700f7/stable/goldilocks"
  charts: [goldilocks]
  versions: ["11.0.0"]
  components:
  - {name: vpa-admission-certgen, hook: [pre-install], when: {vpa.enabled: true}}
  - {name: vpa-admission-certgen-patch, hook: [post-install], when: {vpa.enabled: true}}
  crds:
  - {group: autoscaling.k8s.io, kinds: [VerticalPodAutoscaler, VerticalPodAutoscalerCheckpoint], skippable: true, when: {vpa.enabled: true}}
  unreadDependencies: [metrics-server]
