- name: Cilium
  source: https://github.com/cilium/cilium/tree/v1.19.5/install/kubernetes/cilium
  charts: [cilium]
  services:
  - labels: {app.kubernetes.io/name: hubble-peer, k8s-app: cilium}
    unless: {agent: false, hubble.enabled: false}
  components:
  - name: cilium-agent
    images: [cilium]
    # When chained, another plugin gives pods their network.
    unless: {agent: false, preflight.enabled: true, cni.chainingMode: [aws-cni, flannel, generic-veth], cni.chainingTarget: "*"}
    hostNetwork: true
    tolerates: ["*"]
    passesLegacyWait: true
    provides: [cni]
    replacesProxy:
      when: {kubeProxyReplacement: [true, strict]}
      unless: {k8sServiceHost: "*", k8sServiceHostRef.name: "*"}
  - name: cilium-operator
    images: [cilium/operator-generic, cilium/operator-aws, cilium/operator-azure, cilium/operator-alibabacloud]
    unless: {operator.enabled: false, operator.hostNetwork: false, operator.skipCRDCreation: true}
    hostNetwork: true
    tolerates: [node.kubernetes.io/not-ready, node.cloudprovider.kubernetes.io/uninitialized, node.cilium.io/agent-not-ready,
      node-role.kubernetes.io/control-plane, node-role.kubernetes.io/master]
    provides: ["crd:cilium.io"]
  - name: hubble-relay
    images: [hubble-relay]
    when: {hubble.relay.enabled: true}
    unless: {hubble.enabled: false}
    passesLegacyWait: true
    # It finds the agents through the host name of the hubble-peer Service. Before 1.15 its probe only opened a port.
    needs: [dns]
    needsSince: "1.15"

- name: Tigera operator
  source: https://github.com/projectcalico/calico/tree/master/charts/tigera-operator
  charts: [tigera-operator]
  components:
  # It stands in for the calico-node that it starts. No image: only the values say whether Calico is the CNI.
  - name: tigera-operator
    unless: {installation.enabled: false, installation.cni.type: [AmazonVPC, AzureVNET, GKE], installation.kubernetesProvider: [EKS, AKS, GKE]}
    hostNetwork: true
    tolerates: ["*"]
    provides: [cni]

- name: Flannel
  source: https://github.com/flannel-io/flannel/tree/master/chart/kube-flannel
  charts: [flannel]
  components:
  - {name: kube-flannel, images: [flannel], hostNetwork: true, tolerates: ["*"], passesLegacyWait: true, provides: [cni]}

- name: Amazon VPC CNI
  source: https://github.com/aws/eks-charts/tree/master/stable/aws-vpc-cni
  charts: [aws-vpc-cni]
  components:
  - {name: aws-node, images: [amazon-k8s-cni], hostNetwork: true, tolerates: ["*"], passesLegacyWait: true, provides: [cni]}

- name: Calico
  source: https://github.com/projectcalico/calico/tree/master/charts/calico
  components:
  - {name: calico-node, images: [calico/node], provides: [cni]}

- name: Antrea
  source: https://github.com/antrea-io/antrea/tree/main/build/charts/antrea
  charts: [antrea]
  crds: [{group: crd.antrea.io, skippable: true}]
  components:
  - name: antrea-agent
    images: [antrea-agent-ubuntu]
    unless: {trafficEncapMode: networkPolicyOnly}
    hostNetwork: true
    tolerates: ["*"]
    passesLegacyWait: true
    provides: [cni]

- name: Kube-OVN
  source: https://github.com/kubeovn/kube-ovn/tree/v1.15.10/charts/kube-ovn
  charts: [kube-ovn]
  components:
  # No image: all of the chart's workloads share one.
  - {name: kube-ovn-cni, unless: {cni_conf.NON_PRIMARY_CNI: true}, hostNetwork: true, tolerates: ["*"], passesLegacyWait: true, provides: [cni]}

- name: MetalLB
  source: https://github.com/metallb/metallb/tree/v0.16.1/charts/metallb
  charts: [metallb]
  crds: [{group: metallb.io, unless: {crds.enabled: false}}]
  services: [{labels: {app.kubernetes.io/name: metallb}}]
  components:
  - {name: metallb-controller, images: [metallb/controller], unless: {controller.enabled: false}, provides: ["controller:metallb.io"]}
  webhooks:
  - name: ipaddresspoolvalidationwebhook.metallb.io
    backend: metallb-controller
    matches:
      rules: [{apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [ipaddresspools]}]
    unless: {controller.enabled: false, crds.validationFailurePolicy: Ignore}
  kinds:
  - {group: metallb.io, kind: IPAddressPool, provides: [loadbalancer]}
