- name: gpu-operator
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/gpu-operator/charts/gpu-operator"
  charts: [gpu-operator]
  versions: [v26.3.1]
  crds:
  - {group: nfd.k8s-sigs.io, kinds: [NodeFeature, NodeFeatureGroup, NodeFeatureRule], skippable: true, unless: {nfd.enabled: false}}
  - {group: nvidia.com, kinds: [ClusterPolicy, NVIDIADriver], skippable: true}
