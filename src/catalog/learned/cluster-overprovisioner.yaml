- name: cluster-overprovisioner
  source: "https://github.com/deliveryhero/helm-charts/tree/17aac330c35a/stable/cluster-overprovisioner"
  charts: [cluster-overprovisioner]
  versions: ["0.7.14"]
