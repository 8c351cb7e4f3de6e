- name: aws-load-balancer-controller
  source: "https://github.com/aws/eks-charts/tree/5239609242f3/stable/aws-load-balancer-controller"
  charts: [aws-load-balancer-controller]
  versions: ["3.5.0"]
  components:
  - {name: aws-load-balancer-controller, unless: {hostNetwork: true}}
  - {name: aws-load-balancer-controller, hostNetwork: true, when: {hostNetwork: true}}
  crds:
  - {group: aga.k8s.aws, kinds: [GlobalAccelerator], skippable: true}
  - {group: elbv2.k8s.aws, kinds: [ALBTargetControlConfig, IngressClassParams, TargetGroupBinding], skippable: true}
  - {group: gateway.k8s.aws, kinds: [ListenerRuleConfiguration, LoadBalancerConfiguration, TargetGroupConfiguration], skippable: true}
  secrets:
  - {name: aws-load-balancer-tls, unless: {enableCertManager: true}}
  webhooks:
  - {name: alb-target-control.namespace.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {namespaceSelector: {matchExpressions: [{key: elbv2.k8s.aws/alb-target-control-agent-injection, operator: In, values: [enabled]}]}, objectSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}, {key: elbv2.k8s.aws/alb-target-control-agent-inject, operator: NotIn, values: ["false"]}]}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}
  - {name: alb-target-control.object.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {namespaceSelector: {matchExpressions: [{key: elbv2.k8s.aws/alb-target-control-agent-injection, operator: DoesNotExist}]}, objectSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}, {key: elbv2.k8s.aws/alb-target-control-agent-inject, operator: In, values: ["true"]}]}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}
  - {name: mservice.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {objectSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}]}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]}, unless: {enableServiceMutatorWebhook: false, serviceMutatorWebhookConfig.failurePolicy: Ignore}}
  - {name: mtargetgroupbinding.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {rules: [{apiGroups: [elbv2.k8s.aws], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [targetgroupbindings]}]}}
  - {name: quicid.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {namespaceSelector: {matchExpressions: [{key: elbv2.k8s.aws/quic-server-id-inject, operator: In, values: [enabled]}]}, objectSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}]}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}
  - {name: vingress.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]}, unless: {webhookConfig.ingressValdationFailurePolicy: Ignore}}
  - {name: vingressclassparams.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {objectSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}]}, rules: [{apiGroups: [elbv2.k8s.aws], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [ingressclassparams]}]}}
  - {name: vtargetgroupbinding.elbv2.k8s.aws, backend: aws-load-balancer-controller, matches: {rules: [{apiGroups: [elbv2.k8s.aws], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [targetgroupbindings]}]}}
