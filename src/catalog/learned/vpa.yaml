- name: vpa
  source: "https://github.com/FairwindsOps/charts/tree/21a94b6700f7/stable/vpa"
  charts: [vpa]
  versions: ["5.0.0"]
  components:
  - {name: vpa-admission-certgen, hook: [pre-install], unless: {admissionController.enabled: false, admissionController.generateCertificate: false}}
  - {name: vpa-admission-certgen-patch, hook: [post-install], unless: {admissionController.enabled: false, admissionController.generateCertificate: false}}
  - {name: vpa-admission-controller, secrets: [admissionController.secretName], unless: {admissionController.enabled: false}}
  - {name: vpa-recommender, secrets: [recommender.envFromSecret], unless: {recommender.enabled: false}}
  crds:
  - {group: autoscaling.k8s.io, kinds: [VerticalPodAutoscaler, VerticalPodAutoscalerCheckpoint], skippable: true}
  unreadDependencies: [metrics-server]
