# Written from the table of kinds by `make generate`. The policies' rules, their contextAwareResources, the
# `context` setting, the constraints and all RBAC are rendered from this list.
#
#   read     How the module reads it: `list`, which takes `watch` too, or `get`.
#   policy   The policy that is sent its requests, for the operations in `judged`.

- kind: HelmRelease
  apiVersion: helm.toolkit.fluxcd.io/v2
  resource: helmreleases
  read: list
  policy: flux
  judged: [CREATE, UPDATE, DELETE]
- kind: Kustomization
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  resource: kustomizations
  read: list
  policy: flux
  judged: [CREATE, UPDATE]
- kind: OCIRepository
  apiVersion: source.toolkit.fluxcd.io/v1
  resource: ocirepositories
  read: list
- kind: HelmChart
  apiVersion: source.toolkit.fluxcd.io/v1
  resource: helmcharts
  read: list
- kind: ResourceSet
  apiVersion: fluxcd.controlplane.io/v1
  resource: resourcesets
  read: list
  policy: resourcesets
  judged: [CREATE, UPDATE]
- kind: Deployment
  apiVersion: apps/v1
  resource: deployments
  read: list
  policy: workloads
  judged: [CREATE, UPDATE, DELETE]
- kind: StatefulSet
  apiVersion: apps/v1
  resource: statefulsets
  read: list
  policy: workloads
  judged: [CREATE, UPDATE, DELETE]
- kind: DaemonSet
  apiVersion: apps/v1
  resource: daemonsets
  read: list
  policy: workloads
  judged: [CREATE, UPDATE, DELETE]
- kind: Job
  apiVersion: batch/v1
  resource: jobs
  read: list
  policy: workloads
  judged: [CREATE, UPDATE]
- kind: CronJob
  apiVersion: batch/v1
  resource: cronjobs
  policy: workloads
  judged: [CREATE, UPDATE]
- kind: Service
  apiVersion: v1
  resource: services
  read: list
  policy: workloads
  judged: [DELETE]
- kind: ResourceQuota
  apiVersion: v1
  resource: resourcequotas
  read: list
- kind: LimitRange
  apiVersion: v1
  resource: limitranges
  read: list
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  resource: networkpolicies
  read: list
- kind: Ingress
  apiVersion: networking.k8s.io/v1
  resource: ingresses
  read: list
- kind: PersistentVolumeClaim
  apiVersion: v1
  resource: persistentvolumeclaims
  read: list
- kind: StorageClass
  apiVersion: storage.k8s.io/v1
  resource: storageclasses
  read: list
- kind: PodDisruptionBudget
  apiVersion: policy/v1
  resource: poddisruptionbudgets
  read: list
  policy: workloads
  judged: [CREATE, UPDATE]
- kind: HorizontalPodAutoscaler
  apiVersion: autoscaling/v2
  resource: horizontalpodautoscalers
  read: list
- kind: Node
  apiVersion: v1
  resource: nodes
  read: list
- kind: APIService
  apiVersion: apiregistration.k8s.io/v1
  resource: apiservices
  read: list
  policy: webhooks
  judged: [CREATE]
- kind: CustomResourceDefinition
  apiVersion: apiextensions.k8s.io/v1
  resource: customresourcedefinitions
  read: list
  policy: webhooks
  judged: [CREATE]
- kind: Namespace
  apiVersion: v1
  resource: namespaces
  read: list
  policy: workloads
  judged: [DELETE]
- kind: MutatingWebhookConfiguration
  apiVersion: admissionregistration.k8s.io/v1
  resource: mutatingwebhookconfigurations
  read: list
  policy: webhooks
  judged: [CREATE]
- kind: ValidatingWebhookConfiguration
  apiVersion: admissionregistration.k8s.io/v1
  resource: validatingwebhookconfigurations
  read: list
  policy: webhooks
  judged: [CREATE]
- kind: ConfigMap
  apiVersion: v1
  resource: configmaps
  read: get
- kind: Secret
  apiVersion: v1
  resource: secrets
  read: get
  policy: helm
  judged: [CREATE]
- kind: ServiceAccount
  apiVersion: v1
  resource: serviceaccounts
  read: get
- kind: PriorityClass
  apiVersion: scheduling.k8s.io/v1
  resource: priorityclasses
  read: get
- kind: RuntimeClass
  apiVersion: node.k8s.io/v1
  resource: runtimeclasses
  read: get
- kind: Provider
  apiVersion: pkg.crossplane.io/v1
  resource: providers
  policy: workloads
  judged: [DELETE]
