- name: rook-ceph-cluster
  source: "https://github.com/rook/rook/tree/v1.20.6/deploy/charts/rook-ceph-cluster"
  charts: [rook-ceph-cluster]
  versions: ["1.20.6"]
