- name: gha-runner-scale-set-controller
  source: "https://github.com/actions/actions-runner-controller/tree/2ee6b3b8e8d2/charts/gha-runner-scale-set-controller"
  charts: [gha-runner-scale-set-controller]
  versions: ["0.14.2"]
  crds:
  - {group: actions.github.com, kinds: [AutoscalingListener, AutoscalingRunnerSet, EphemeralRunner, EphemeralRunnerSet], skippable: true}
