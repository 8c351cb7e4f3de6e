- name: cluster-api-operator
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/capi-operator/charts/cluster-api-operator"
  charts: [cluster-api-operator]
  versions: ["0.19.0"]
  components:
  - {name: cluster-api-operator, tolerates: [node-role.kubernetes.io/master, node-role.kubernetes.io/control-plane]}
  crds:
  - {group: operator.cluster.x-k8s.io, kinds: [AddonProvider, BootstrapProvider, ControlPlaneProvider, CoreProvider, IPAMProvider, InfrastructureProvider, RuntimeExtensionProvider]}
  webhooks:
  - {name: vaddonprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [addonproviders]}]}}
  - {name: vbootstrapprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [bootstrapproviders]}]}}
  - {name: vcontrolplaneprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [controlplaneproviders]}]}}
  - {name: vcoreprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [coreproviders]}]}}
  - {name: vinfrastructureprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [infrastructureproviders]}]}}
  - {name: vipamprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [ipamproviders]}]}}
  - {name: vruntimeextensionprovider.kb.io, backend: cluster-api-operator, matches: {rules: [{apiGroups: [operator.cluster.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [runtimeextensionproviders]}]}}
