- name: argo-rollouts
  source: "https://github.com/argoproj/argo-helm/tree/af0a9310bacb/charts/argo-rollouts"
  charts: [argo-rollouts]
  versions: ["2.41.0"]
  crds:
  - {group: argoproj.io, kinds: [AnalysisRun, AnalysisTemplate, ClusterAnalysisTemplate, Experiment, Rollout], unless: {installCRDs: false}}
  secrets:
  - {name: argo-rollouts-notification-secret, when: {notifications.secret.create: true}}
