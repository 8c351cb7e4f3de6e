- name: Karpenter
  source: https://github.com/aws/karpenter-provider-aws/tree/main/charts/karpenter
  charts: [karpenter]
  crds: [{group: karpenter.sh, skippable: true}, {group: karpenter.k8s.aws, skippable: true}]
  services: [{labels: {app.kubernetes.io/name: karpenter}}]
  components:
  - name: karpenter
    images: [karpenter/controller]
    unless: {hostNetwork: true, dnsPolicy: [Default, None]}
    provides: ["controller:karpenter.sh", spare-nodes]
    resolvesNames: true
  - {name: karpenter, when: {dnsPolicy: [Default, None]}, unless: {hostNetwork: true}, provides: ["controller:karpenter.sh", spare-nodes]}
  kinds:
  - {group: karpenter.sh, kind: NodePool, clusterScoped: true, provides: ["node-label:karpenter.sh/nodepool", spare-nodes]}
  - {group: karpenter.k8s.aws, kind: EC2NodeClass, clusterScoped: true}

- name: Karpenter CRDs
  source: https://github.com/aws/karpenter-provider-aws/tree/main/charts/karpenter-crd
  charts: [karpenter-crd]
  crds: [{group: karpenter.sh}, {group: karpenter.k8s.aws}]

- name: Cluster Autoscaler
  source: https://github.com/kubernetes/autoscaler/tree/master/cluster-autoscaler/charts/cluster-autoscaler
  charts: [cluster-autoscaler]
  # The Service's name label depends on the cloud provider.
  services: [{unless: {service.create: false}}]
  components: [{name: cluster-autoscaler, images: [cluster-autoscaler], unless: {hostNetwork: true}, provides: [spare-nodes]}]

- name: KEDA
  source: https://github.com/kedacore/charts/tree/main/keda
  charts: [keda]
  crds: [{group: keda.sh, unless: {crds.install: false}}]
  services: [{labels: {app.kubernetes.io/name: keda-operator}}]
  components:
  - {name: keda-operator, images: [kedacore/keda], unless: {operator.useHostNetwork: true}, provides: ["controller:keda.sh"]}
