- name: AWS Load Balancer Controller
  source: https://github.com/kubernetes-sigs/aws-load-balancer-controller/tree/main/helm/aws-load-balancer-controller
  charts: [aws-load-balancer-controller]
  crds: [{group: elbv2.k8s.aws, skippable: true}]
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

- name: OpenStack cloud controller
  source: https://github.com/kubernetes/cloud-provider-openstack/tree/master/charts/openstack-cloud-controller-manager
  components:
  - name: openstack-cloud-controller-manager
    images: [openstack-cloud-controller-manager]
    provides: ["taint:node.cloudprovider.kubernetes.io/uninitialized"]
    resolvesNames: true
