- name: gha-runner-scale-set
  source: "https://github.com/actions/actions-runner-controller/tree/2ee6b3b8e8d2/charts/gha-runner-scale-set"
  charts: [gha-runner-scale-set]
  versions: ["0.14.2"]
