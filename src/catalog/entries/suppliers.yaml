# Who brings CRDs without a chart that holds them.
- name: Crossplane
  source: https://docs.crossplane.io/latest/packages/providers/
  charts: [crossplane]
  components:
  # Its init container creates them.
  - name: crossplane
    unless: {hostNetwork: true}
    provides: ["crd:pkg.crossplane.io", "crd:apiextensions.crossplane.io"]
  suppliers:
  - {group: pkg.crossplane.io, kind: Provider, package: spec.package}
  - {group: pkg.crossplane.io, kind: Configuration, package: spec.package}
  - group: apiextensions.crossplane.io
    kind: CompositeResourceDefinition
    definesGroup: spec.group
    definesKinds: [spec.names.kind, spec.claimNames.kind]

- name: OLM subscriptions
  source: https://olm.operatorframework.io/docs/concepts/crds/subscription/
  suppliers:
  - {group: operators.coreos.com, kind: Subscription, package: spec.name}
  - {group: olm.operatorframework.io, kind: ClusterExtension, package: spec.source.catalog.packageName}

- name: Red Hat CoP GitOps catalog
  source: https://github.com/redhat-cop/gitops-catalog
  subscriptionUrls: [redhat-cop/gitops-catalog/]

# Packages whose names do not suggest their groups.
- name: Advanced Cluster Security
  source: https://github.com/stackrox/stackrox/tree/master/operator/config/crd/bases
  packages: [rhacs-operator, advanced-cluster-security-operator]
  crds: [{group: platform.stackrox.io}]

- name: Advanced Cluster Management
  source: https://github.com/stolostron/multiclusterhub-operator/tree/main/config/crd/bases
  packages: [advanced-cluster-management]
  crds: [{group: operator.open-cluster-management.io, kinds: [MultiClusterHub]}]

- name: Compliance Operator
  source: https://github.com/ComplianceAsCode/compliance-operator/tree/master/config/crd/bases
  packages: [compliance-operator]
  crds: [{group: compliance.openshift.io}]

- name: AMQ Streams
  source: https://github.com/strimzi/strimzi-kafka-operator/tree/main/install/cluster-operator
  packages: [amq-streams, amq-streams-operator]
  crds: [{group: kafka.strimzi.io}]

- name: OpenShift Serverless
  source: https://github.com/openshift-knative/serverless-operator/tree/main/olm-catalog
  packages: [serverless-operator]
  crds: [{group: operator.knative.dev}]

- name: OpenShift Virtualization
  source: https://github.com/kubevirt/hyperconverged-cluster-operator/tree/main/deploy/crds
  packages: [kubevirt-hyperconverged, virtualization-operator]
  crds: [{group: hco.kubevirt.io}]

- name: System Upgrade Controller
  source: https://github.com/rancher/system-upgrade-controller/issues/172
  urls: [rancher/system-upgrade-controller]
  components:
  # It registers its CRD as it starts. The releases that have a crd.yaml keep that in a file of its own.
  - {name: system-upgrade-controller, images: [rancher/system-upgrade-controller], provides: ["crd:upgrade.cattle.io"]}

- name: Gateway API
  source: https://github.com/kubernetes-sigs/gateway-api/releases
  urls: [kubernetes-sigs/gateway-api]
  crds: [{group: gateway.networking.k8s.io}, {group: gateway.networking.x-k8s.io}]

- name: Volume snapshots
  source: https://github.com/kubernetes-csi/external-snapshotter/tree/master/client/config/crd
  charts: [snapshot-controller]
  urls: [kubernetes-csi/external-snapshotter]
  crds: [{group: snapshot.storage.k8s.io}, {group: groupsnapshot.storage.k8s.io}]

- name: Multus
  source: https://github.com/k8snetworkplumbingwg/multus-cni/tree/master/deployments
  charts: [multus]
  urls: [k8snetworkplumbingwg/]
  crds: [{group: k8s.cni.cncf.io}]

- name: Distributions and clouds
  source: https://kubernetes.io/docs/setup/production-environment/turnkey-solutions/
  # Their own add-ons, and the pod networks that are there before any installer runs.
  servedGroups: [gateway.networking.k8s.io, snapshot.storage.k8s.io, cilium.io, operator.tigera.io, crd.projectcalico.org,
    crd.antrea.io, kubeovn.io, traefik.io, autoscaling.k8s.io, keda.sh, karpenter.sh, karpenter.k8s.aws, elbv2.k8s.aws,
    secrets-store.csi.x-k8s.io, templates.gatekeeper.sh, crd.k8s.amazonaws.com, vpcresources.k8s.aws, networking.k8s.aws,
    fluxcd.controlplane.io]
