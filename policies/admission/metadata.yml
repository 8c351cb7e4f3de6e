# `make generate` writes the rules and contextAwareResources from the table of kinds.
# The Helm gate and the audit of webhooks need a selector and a condition, which only the chart's policies can carry.
rules:
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    apiVersions: [v2]
    resources: [helmreleases]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    apiVersions: [v1]
    resources: [kustomizations]
    operations: [CREATE, UPDATE]
  - apiGroups: ["fluxcd.controlplane.io"]
    apiVersions: [v1]
    resources: [resourcesets]
    operations: [CREATE, UPDATE]
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: [deployments]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: [statefulsets]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: [daemonsets]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: [jobs]
    operations: [CREATE, UPDATE]
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: [cronjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [services]
    operations: [DELETE]
  - apiGroups: ["policy"]
    apiVersions: [v1]
    resources: [poddisruptionbudgets]
    operations: [CREATE, UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [namespaces]
    operations: [DELETE]
  - apiGroups: ["pkg.crossplane.io"]
    apiVersions: [v1]
    resources: [providers]
    operations: [DELETE]
mutating: false
executionMode: kubewarden-wapc
backgroundAudit: true
# Field masks arrived in 1.33.
minimumKubewardenVersion: 1.33.0
hostCapabilities:
  - kubernetes/can_i
  - kubernetes/get_resource
  - kubernetes/list_resources_all
  - kubernetes/list_resources_by_namespace
contextAwareResources:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository}
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart}
  - {apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet}
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: v1, kind: Service}
  - {apiVersion: v1, kind: ResourceQuota}
  - {apiVersion: v1, kind: LimitRange}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
  - {apiVersion: v1, kind: Node}
  - {apiVersion: apiregistration.k8s.io/v1, kind: APIService}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
  - {apiVersion: v1, kind: ConfigMap}
  - {apiVersion: v1, kind: Secret}
  - {apiVersion: v1, kind: ServiceAccount}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass}
annotations:
  io.artifacthub.displayName: waitknot
  io.artifacthub.keywords: deadlock, flux, helm, dependencies
  io.artifacthub.resources: HelmRelease, Kustomization, Deployment, StatefulSet, DaemonSet, Job, CronJob, PodDisruptionBudget
  io.kubewarden.policy.title: waitknot
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Denies changes that would make an install wait forever, and says which wait to remove
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: Reliability
  io.kubewarden.policy.severity: high
  # `make registry` sets it.
  io.kubewarden.policy.ociUrl: localhost:5000/waitknot-admission
  io.kubewarden.policy.usage: |
    Install it with the Helm chart, which gives it a PolicyServer of its own and the RBAC that it needs.

    A policy written by hand should have `failurePolicy: Ignore`, no `timeoutEvalSeconds`, and a PolicyServer of its own
    whose `KUBEWARDEN_POLICY_TIMEOUT` is well above the policy's `timeoutSeconds`. Set
    `serviceAccount: <namespace>/<name>` to that server's account. Without that setting, a list that RBAC forbids hangs
    the server. Start with `mode: monitor`.
