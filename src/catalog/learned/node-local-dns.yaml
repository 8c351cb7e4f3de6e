- name: node-local-dns
  source: "https://github.com/deliveryhero/helm-charts/tree/17aac330c35a/stable/node-local-dns"
  charts: [node-local-dns]
  versions: ["2.9.2"]
