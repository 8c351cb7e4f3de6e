- name: metallb
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/metallb/charts/metallb"
  charts: [metallb]
  versions: ["0.16.1"]
  components:
  - {name: frr-k8s, hostNetwork: true, passesLegacyWait: true, secrets: [frr-k8s.tls.metricsTLSSecret], tolerates: [node-role.kubernetes.io/master, node-role.kubernetes.io/control-plane], unless: {frrk8s.enabled: false}}
  - {name: frr-k8s-statuscleaner, hostNetwork: true, tolerates: [node-role.kubernetes.io/master, node-role.kubernetes.io/control-plane], unless: {frrk8s.enabled: false}}
  - {name: metallb-controller, secrets: [tls.controllerMetricsTLSSecret]}
  - {name: metallb-speaker, hostNetwork: true, passesLegacyWait: true, secrets: [tls.speakerMetricsTLSSecret], tolerates: [node-role.kubernetes.io/master, node-role.kubernetes.io/control-plane]}
  crds:
  - {group: frrk8s.metallb.io, kinds: [BGPSessionState, FRRConfiguration, FRRK8sConfiguration, FRRNodeState], unless: {frr-k8s.crds.enabled: false, frrk8s.enabled: false}}
  - {group: metallb.io, kinds: [BFDProfile, BGPAdvertisement, BGPPeer, Community, ConfigurationState, IPAddressPool, L2Advertisement, ServiceBGPStatus, ServiceL2Status], unless: {crds.enabled: false}}
  secrets:
  - {name: frr-k8s-webhook-server-cert, unless: {frrk8s.enabled: false}}
  - {name: metallb-webhook-cert}
  webhooks:
  - {name: bfdprofilevalidationwebhook.metallb.io, backend: metallb-controller, matches: {rules: [{apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, DELETE], resources: [bfdprofiles]}]}, unless: {crds.validationFailurePolicy: Ignore}}
  - {name: bgpadvertisementvalidationwebhook.metallb.io, backend: metallb-controller, matches: {rules: [{apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [bgpadvertisements]}]}, unless: {crds.validationFailurePolicy: Ignore}}
  - {name: bgppeervalidationwebhook.metallb.io, backend: metallb-controller, matches: {rules: [{apiGroups: [metallb.io], apiVersions: [v1beta2], operations: [CREATE, UPDATE], resources: [bgppeers]}]}, unless: {crds.validationFailurePolicy: Ignore}}
  - {name: communityvalidationwebhook.metallb.io, backend: metallb-controller, matches: {rules: [{apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [communities]}]}, unless: {crds.validationFailurePolicy: Ignore}}
  - {name: frrconfigurationsvalidationwebhook.metallb.io, backend: frr-k8s-statuscleaner, matches: {rules: [{apiGroups: [frrk8s.metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [frrconfigurations]}]}, unless: {frr-k8s.crds.validationFailurePolicy: Ignore, frrk8s.enabled: false}}
  - {name: ipaddresspoolvalidationwebhook.metallb.io, backend: metallb-controller, matches: {rules: [{apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [ipaddresspools]}]}, unless: {crds.validationFailurePolicy: Ignore}}
  - {name: l2advertisementvalidationwebhook.metallb.io, backend: metallb-controller, matches: {rules: [{apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [l2advertisements]}]}, unless: {crds.validationFailurePolicy: Ignore}}
