- name: rbac-manager
  source: "https://github.com/FairwindsOps/charts/tree/21a94b6700f7/stable/rbac-manager"
  charts: [rbac-manager]
  versions: ["2.0.0"]
  crds:
  - {group: rbacmanager.reactiveops.io, kinds: [RBACDefinition], unless: {installCRDs: false}}
