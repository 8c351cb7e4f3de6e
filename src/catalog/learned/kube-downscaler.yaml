- name: kube-downscaler
  source: "https://github.com/deliveryhero/helm-charts/tree/17aac330c35a/stable/kube-downscaler"
  charts: [kube-downscaler]
  versions: ["0.7.6"]
