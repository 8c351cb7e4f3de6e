- name: linstor-cluster
  source: "https://github.com/piraeusdatastore/helm-charts/tree/5d733d8c44f6/charts/linstor-cluster"
  charts: [linstor-cluster]
  versions: ["1.1.1"]
