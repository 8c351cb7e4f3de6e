- name: node-feature-discovery
  source: "https://github.com/kubernetes-sigs/node-feature-discovery/tree/v0.19.0/deployment/helm/node-feature-discovery"
  charts: [node-feature-discovery]
  versions: ["0.19.0"]
  crds:
  - {group: nfd.k8s-sigs.io, kinds: [NodeFeature, NodeFeatureGroup, NodeFeatureRule], skippable: true}
