- name: kubewarden-defaults
  source: "https://github.com/kubewarden/helm-charts/tree/148b1a901434/charts/kubewarden-defaults"
  charts: [kubewarden-defaults]
  versions: ["3.14.1"]
