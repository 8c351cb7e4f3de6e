- name: node-problem-detector
  source: "https://github.com/deliveryhero/helm-charts/tree/17aac330c35a/stable/node-problem-detector"
  charts: [node-problem-detector]
  versions: ["2.4.1"]
