rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    apiVersions: [v2]
    resources: [helmreleases]
    operations: [CREATE, UPDATE]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    apiVersions: [v1]
    resources: [kustomizations]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs]
    operations: [CREATE, UPDATE]
mutating: false
executionMode: kubewarden-wapc
backgroundAudit: true
# Field masks arrived in 1.33.
minimumKubewardenVersion: 1.33.0
hostCapabilities:
  - kubernetes/can_i
  - kubernetes/get_resource
  - kubernetes/list_resources_all
# A test holds this list to the queries that the policy can make.
contextAwareResources:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository}
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart}
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: v1, kind: Service}
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
  # Read one at a time, never listed.
  - {apiVersion: v1, kind: ConfigMap}
  - {apiVersion: v1, kind: Secret}
  - {apiVersion: v1, kind: ServiceAccount}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
annotations:
  io.artifacthub.displayName: waitknot
  io.artifacthub.keywords: deadlock, flux, helm, dependencies
  io.artifacthub.resources: HelmRelease, Kustomization, Deployment, StatefulSet, DaemonSet, Job
  io.kubewarden.policy.title: waitknot
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Denies changes that would make an install wait forever, and says which wait to remove
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: Reliability
  io.kubewarden.policy.severity: high
