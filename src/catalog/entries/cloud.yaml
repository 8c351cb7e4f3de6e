- name: AWS Load Balancer Controller
  source: https://github.com/kubernetes-sigs/aws-load-balancer-controller/tree/main/helm/aws-load-balancer-controller
  charts: [aws-load-balancer-controller]
  crds: [{group: elbv2.k8s.aws, skippable: true}, {group: gateway.k8s.aws, skippable: true}, {group: aga.k8s.aws, skippable: true}]
  services:
  - labels: {app.kubernetes.io/name: aws-load-balancer-controller}
  components:
  # It does not provide `loadbalancer`: the cloud's own controller, which no input shows, gives addresses too.
  - name: aws-load-balancer-controller
    images: [aws-load-balancer-controller]
    unless: {hostNetwork: true}
    provides: ["controller:elbv2.k8s.aws"]
  - name: aws-load-balancer-controller
    when: {hostNetwork: true}
    unless: {tolerations: "*"}
    hostNetwork: true
    provides: ["controller:elbv2.k8s.aws"]
  webhooks:
  - name: mservice.elbv2.k8s.aws
    backend: aws-load-balancer-controller
    matches:
      rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]
      objectSelector:
        matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}]
    unless:
      enableServiceMutatorWebhook: false
      serviceMutatorWebhookConfig.failurePolicy: Ignore
      serviceMutatorWebhookConfig.objectSelector: "*"
      serviceMutatorWebhookConfig.namespaceSelectors: "*"
  - name: vingress.elbv2.k8s.aws
    backend: aws-load-balancer-controller
    matches:
      rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]
    # Every key under webhookConfig removes or narrows this webhook.
    unless: {webhookConfig: "*"}
  kinds:
  - {group: elbv2.k8s.aws, kind: IngressClassParams, clusterScoped: true}
  finalizers:
  - {name: ingress.k8s.aws/resources, controller: elbv2.k8s.aws, mayBeOn: [{group: networking.k8s.io, kind: Ingress}]}
  - {name: group.ingress.k8s.aws/, controller: elbv2.k8s.aws, mayBeOn: [{group: networking.k8s.io, kind: Ingress}]}
  - {name: service.k8s.aws/resources, controller: elbv2.k8s.aws, mayBeOn: [{kind: Service}]}
  - {name: elbv2.k8s.aws/resources, controller: elbv2.k8s.aws, kinds: [{group: elbv2.k8s.aws, kind: TargetGroupBinding}]}

- name: Cluster API
  source: https://cluster-api.sigs.k8s.io/developer/providers/contracts/control-plane
  clusters:
  - group: cluster.x-k8s.io
    kind: Cluster
    secretSuffix: -kubeconfig
    controlPlane: spec.controlPlaneRef
    withoutProxy: {spec.kubeadmConfigSpec.initConfiguration.skipPhases: addon/kube-proxy}

- name: Cluster API infrastructure providers
  source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/main/api/v1beta1/openstackcluster_types.go
  finalizers:
  - name: openstackcluster.infrastructure.cluster.x-k8s.io
    controller: infrastructure.cluster.x-k8s.io
    kinds: [{group: infrastructure.cluster.x-k8s.io, kind: OpenStackCluster}]
    secrets: [spec.identityRef.name]
  - name: hetznercluster.infrastructure.cluster.x-k8s.io
    controller: infrastructure.cluster.x-k8s.io
    kinds: [{group: infrastructure.cluster.x-k8s.io, kind: HetznerCluster}]
    secrets: [spec.hetznerSecretRef.name]

- name: Operator Lifecycle Manager
  source: https://github.com/operator-framework/operator-lifecycle-manager/releases/tag/v0.27.0
  components:
  - {name: olm, images: [operator-framework/olm], provides: ["controller:operators.coreos.com"]}
  finalizers:
  # It is on the ClusterServiceVersion that a Subscription leads to.
  - name: operators.coreos.com/csv-cleanup
    controller: operators.coreos.com
    kinds: [{group: operators.coreos.com, kind: Subscription}]
    withNamespace: true

# Cloud controllers are known by image alone: whether they can start turns on tolerations, which most users replace.
- name: OpenStack cloud controller
  source: https://github.com/kubernetes/cloud-provider-openstack/tree/master/charts/openstack-cloud-controller-manager
  components:
  - name: openstack-cloud-controller-manager
    images: [openstack-cloud-controller-manager]
    provides: ["taint:node.cloudprovider.kubernetes.io/uninitialized"]
    resolvesNames: true

- name: AWS cloud controller
  source: https://github.com/kubernetes/cloud-provider-aws/tree/master/charts/aws-cloud-controller-manager
  components:
  - name: aws-cloud-controller-manager
    images: [provider-aws/cloud-controller-manager]
    provides: ["taint:node.cloudprovider.kubernetes.io/uninitialized"]
    resolvesNames: true

- name: Hetzner cloud controller
  source: https://github.com/hetznercloud/hcloud-cloud-controller-manager
  components:
  - name: hcloud-cloud-controller-manager
    images: [hcloud-cloud-controller-manager]
    provides: ["taint:node.cloudprovider.kubernetes.io/uninitialized"]
    resolvesNames: true

- name: vSphere cloud controller
  source: https://github.com/kubernetes/cloud-provider-vsphere/tree/master/charts/vsphere-cpi
  components:
  # vCenter may be given by address, so it need not resolve names.
  - {name: vsphere-cpi, images: [cloud-provider-vsphere], provides: ["taint:node.cloudprovider.kubernetes.io/uninitialized"]}

- name: Azure cloud node manager
  source: https://github.com/kubernetes-sigs/cloud-provider-azure/tree/master/pkg/nodemanager
  components:
  - {name: cloud-node-manager, images: [azure-cloud-node-manager], provides: ["taint:node.cloudprovider.kubernetes.io/uninitialized"]}
