- name: app-template
  source: "https://github.com/bjw-s-labs/helm-charts/tree/dfaf83d12a36/charts/other/app-template"
  charts: [app-template]
  versions: ["4.1.1"]
