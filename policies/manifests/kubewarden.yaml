# Rendered from policies/chart by `make generate`.
# Put your registry in place of localhost:5000.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: waitknot
  namespace: "kubewarden"
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
---
# The audit scanner comes with the `view` role, which leaves out webhook configurations and most custom resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: waitknot-audit
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]
    verbs: [list]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: ["customresourcedefinitions"]
    verbs: [list]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: ["apiservices"]
    verbs: [list]
  - apiGroups: ["apps"]
    resources: ["deployments", "statefulsets", "daemonsets"]
    verbs: [list]
  - apiGroups: ["batch"]
    resources: ["jobs", "cronjobs"]
    verbs: [list]
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    resources: ["helmreleases"]
    verbs: [list]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: ["kustomizations"]
    verbs: [list]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: ["services", "resourcequotas", "limitranges", "persistentvolumeclaims", "nodes", "namespaces"]
    verbs: [list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]
    verbs: [list, watch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: ["customresourcedefinitions"]
    verbs: [list, watch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: ["apiservices"]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: ["deployments", "statefulsets", "daemonsets"]
    verbs: [list, watch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: ["jobs"]
    verbs: [list, watch]
  - apiGroups: ["fluxcd.controlplane.io"]
    resources: ["resourcesets"]
    verbs: [list, watch]
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    resources: ["helmreleases"]
    verbs: [list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: ["kustomizations"]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: ["networkpolicies", "ingresses"]
    verbs: [list, watch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [list, watch]
  - apiGroups: ["source.toolkit.fluxcd.io"]
    resources: ["ocirepositories", "helmcharts"]
    verbs: [list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: ["storageclasses"]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: ["configmaps", "serviceaccounts"]
    verbs: [get]
  - apiGroups: ["node.k8s.io"]
    resources: ["runtimeclasses"]
    verbs: [get]
  - apiGroups: ["scheduling.k8s.io"]
    resources: ["priorityclasses"]
    verbs: [get]
  # Kubewarden hangs on a list that is forbidden, so the module asks first.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: waitknot-audit
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: waitknot-audit}
subjects:
  - kind: ServiceAccount
    name: "audit-scanner"
    namespace: "kubewarden"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: waitknot}
subjects:
  - kind: ServiceAccount
    name: "waitknot"
    namespace: "kubewarden"
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  # Kubewarden refuses to turn a protecting policy into a monitoring one, so each mode has a name of its own.
  name: waitknot-flux-monitor
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    io.kubewarden.policy.category: Reliability
    io.kubewarden.policy.severity: high
spec:
  module: "registry://localhost:5000/waitknot-admission:v0.1.0"
  policyServer: "waitknot"
  mode: monitor
  mutating: false
  failurePolicy: Ignore
  timeoutSeconds: 10
  backgroundAudit: true
  rules:
    - apiGroups: ["helm.toolkit.fluxcd.io"]
      apiVersions: [v2]
      resources: [helmreleases]
      operations: [CREATE, UPDATE, DELETE]
    - apiGroups: ["kustomize.toolkit.fluxcd.io"]
      apiVersions: [v1]
      resources: [kustomizations]
      operations: [CREATE, UPDATE]
  contextAwareResources:
    - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
    - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
    - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
    - {apiVersion: apps/v1, kind: "Deployment"}
    - {apiVersion: apps/v1, kind: "StatefulSet"}
    - {apiVersion: apps/v1, kind: "DaemonSet"}
    - {apiVersion: batch/v1, kind: "Job"}
    - {apiVersion: v1, kind: "Service"}
    - {apiVersion: v1, kind: "ResourceQuota"}
    - {apiVersion: v1, kind: "LimitRange"}
    - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
    - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
    - {apiVersion: v1, kind: "PersistentVolumeClaim"}
    - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
    - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
    - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
    - {apiVersion: v1, kind: "Node"}
    - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
    - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
    - {apiVersion: v1, kind: "Namespace"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
    - {apiVersion: v1, kind: "ConfigMap"}
    - {apiVersion: v1, kind: "ServiceAccount"}
    - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
    - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
  settings:
    serviceAccount: "kubewarden/waitknot"
    context:
      - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
      - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
      - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
      - {apiVersion: apps/v1, kind: "Deployment"}
      - {apiVersion: apps/v1, kind: "StatefulSet"}
      - {apiVersion: apps/v1, kind: "DaemonSet"}
      - {apiVersion: batch/v1, kind: "Job"}
      - {apiVersion: v1, kind: "Service"}
      - {apiVersion: v1, kind: "ResourceQuota"}
      - {apiVersion: v1, kind: "LimitRange"}
      - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
      - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
      - {apiVersion: v1, kind: "PersistentVolumeClaim"}
      - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
      - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
      - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
      - {apiVersion: v1, kind: "Node"}
      - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
      - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
      - {apiVersion: v1, kind: "Namespace"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
      - {apiVersion: v1, kind: "ConfigMap"}
      - {apiVersion: v1, kind: "ServiceAccount"}
      - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
      - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  # Kubewarden refuses to turn a protecting policy into a monitoring one, so each mode has a name of its own.
  name: waitknot-helm-monitor
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    io.kubewarden.policy.category: Reliability
    io.kubewarden.policy.severity: high
spec:
  module: "registry://localhost:5000/waitknot-admission:v0.1.0"
  policyServer: "waitknot"
  mode: monitor
  mutating: false
  failurePolicy: Ignore
  timeoutSeconds: 10
  backgroundAudit: false
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [secrets]
      operations: [CREATE]
  objectSelector:
    matchLabels: {owner: helm}
  contextAwareResources:
    - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
    - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
    - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
    - {apiVersion: apps/v1, kind: "Deployment"}
    - {apiVersion: apps/v1, kind: "StatefulSet"}
    - {apiVersion: apps/v1, kind: "DaemonSet"}
    - {apiVersion: batch/v1, kind: "Job"}
    - {apiVersion: v1, kind: "Service"}
    - {apiVersion: v1, kind: "ResourceQuota"}
    - {apiVersion: v1, kind: "LimitRange"}
    - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
    - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
    - {apiVersion: v1, kind: "PersistentVolumeClaim"}
    - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
    - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
    - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
    - {apiVersion: v1, kind: "Node"}
    - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
    - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
    - {apiVersion: v1, kind: "Namespace"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
    - {apiVersion: v1, kind: "ConfigMap"}
    - {apiVersion: v1, kind: "ServiceAccount"}
    - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
    - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
  settings:
    serviceAccount: "kubewarden/waitknot"
    context:
      - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
      - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
      - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
      - {apiVersion: apps/v1, kind: "Deployment"}
      - {apiVersion: apps/v1, kind: "StatefulSet"}
      - {apiVersion: apps/v1, kind: "DaemonSet"}
      - {apiVersion: batch/v1, kind: "Job"}
      - {apiVersion: v1, kind: "Service"}
      - {apiVersion: v1, kind: "ResourceQuota"}
      - {apiVersion: v1, kind: "LimitRange"}
      - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
      - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
      - {apiVersion: v1, kind: "PersistentVolumeClaim"}
      - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
      - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
      - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
      - {apiVersion: v1, kind: "Node"}
      - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
      - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
      - {apiVersion: v1, kind: "Namespace"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
      - {apiVersion: v1, kind: "ConfigMap"}
      - {apiVersion: v1, kind: "ServiceAccount"}
      - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
      - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  # Kubewarden refuses to turn a protecting policy into a monitoring one, so each mode has a name of its own.
  name: waitknot-webhooks-monitor
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    io.kubewarden.policy.category: Reliability
    io.kubewarden.policy.severity: high
spec:
  module: "registry://localhost:5000/waitknot-admission:v0.1.0"
  policyServer: "waitknot"
  mode: monitor
  mutating: false
  failurePolicy: Ignore
  timeoutSeconds: 10
  backgroundAudit: true
  rules:
    - apiGroups: ["apiregistration.k8s.io"]
      apiVersions: [v1]
      resources: [apiservices]
      operations: [CREATE]
    - apiGroups: ["apiextensions.k8s.io"]
      apiVersions: [v1]
      resources: [customresourcedefinitions]
      operations: [CREATE]
    - apiGroups: ["admissionregistration.k8s.io"]
      apiVersions: [v1]
      resources: [mutatingwebhookconfigurations]
      operations: [CREATE]
    - apiGroups: ["admissionregistration.k8s.io"]
      apiVersions: [v1]
      resources: [validatingwebhookconfigurations]
      operations: [CREATE]
  # The audit scanner ignores conditions.
  matchConditions:
    - {name: audits-only, expression: "false"}
  contextAwareResources:
    - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
    - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
    - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
    - {apiVersion: apps/v1, kind: "Deployment"}
    - {apiVersion: apps/v1, kind: "StatefulSet"}
    - {apiVersion: apps/v1, kind: "DaemonSet"}
    - {apiVersion: batch/v1, kind: "Job"}
    - {apiVersion: v1, kind: "Service"}
    - {apiVersion: v1, kind: "ResourceQuota"}
    - {apiVersion: v1, kind: "LimitRange"}
    - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
    - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
    - {apiVersion: v1, kind: "PersistentVolumeClaim"}
    - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
    - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
    - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
    - {apiVersion: v1, kind: "Node"}
    - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
    - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
    - {apiVersion: v1, kind: "Namespace"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
    - {apiVersion: v1, kind: "ConfigMap"}
    - {apiVersion: v1, kind: "ServiceAccount"}
    - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
    - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
  settings:
    serviceAccount: "kubewarden/waitknot"
    context:
      - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
      - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
      - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
      - {apiVersion: apps/v1, kind: "Deployment"}
      - {apiVersion: apps/v1, kind: "StatefulSet"}
      - {apiVersion: apps/v1, kind: "DaemonSet"}
      - {apiVersion: batch/v1, kind: "Job"}
      - {apiVersion: v1, kind: "Service"}
      - {apiVersion: v1, kind: "ResourceQuota"}
      - {apiVersion: v1, kind: "LimitRange"}
      - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
      - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
      - {apiVersion: v1, kind: "PersistentVolumeClaim"}
      - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
      - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
      - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
      - {apiVersion: v1, kind: "Node"}
      - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
      - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
      - {apiVersion: v1, kind: "Namespace"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
      - {apiVersion: v1, kind: "ConfigMap"}
      - {apiVersion: v1, kind: "ServiceAccount"}
      - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
      - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  # Kubewarden refuses to turn a protecting policy into a monitoring one, so each mode has a name of its own.
  name: waitknot-workloads-monitor
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    io.kubewarden.policy.category: Reliability
    io.kubewarden.policy.severity: high
spec:
  module: "registry://localhost:5000/waitknot-admission:v0.1.0"
  policyServer: "waitknot"
  mode: monitor
  mutating: false
  failurePolicy: Ignore
  timeoutSeconds: 10
  backgroundAudit: true
  rules:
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
  contextAwareResources:
    - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
    - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
    - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
    - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
    - {apiVersion: apps/v1, kind: "Deployment"}
    - {apiVersion: apps/v1, kind: "StatefulSet"}
    - {apiVersion: apps/v1, kind: "DaemonSet"}
    - {apiVersion: batch/v1, kind: "Job"}
    - {apiVersion: v1, kind: "Service"}
    - {apiVersion: v1, kind: "ResourceQuota"}
    - {apiVersion: v1, kind: "LimitRange"}
    - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
    - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
    - {apiVersion: v1, kind: "PersistentVolumeClaim"}
    - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
    - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
    - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
    - {apiVersion: v1, kind: "Node"}
    - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
    - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
    - {apiVersion: v1, kind: "Namespace"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
    - {apiVersion: v1, kind: "ConfigMap"}
    - {apiVersion: v1, kind: "ServiceAccount"}
    - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
    - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
  settings:
    serviceAccount: "kubewarden/waitknot"
    context:
      - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
      - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
      - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
      - {apiVersion: apps/v1, kind: "Deployment"}
      - {apiVersion: apps/v1, kind: "StatefulSet"}
      - {apiVersion: apps/v1, kind: "DaemonSet"}
      - {apiVersion: batch/v1, kind: "Job"}
      - {apiVersion: v1, kind: "Service"}
      - {apiVersion: v1, kind: "ResourceQuota"}
      - {apiVersion: v1, kind: "LimitRange"}
      - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
      - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
      - {apiVersion: v1, kind: "PersistentVolumeClaim"}
      - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
      - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
      - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
      - {apiVersion: v1, kind: "Node"}
      - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
      - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
      - {apiVersion: v1, kind: "Namespace"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
      - {apiVersion: v1, kind: "ConfigMap"}
      - {apiVersion: v1, kind: "ServiceAccount"}
      - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
      - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
---
apiVersion: policies.kubewarden.io/v1
kind: PolicyServer
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
spec:
  image: "ghcr.io/kubewarden/policy-server:v1.35.0"
  replicas: 1
  serviceAccountName: "waitknot"
  env:
    # Kubewarden denies a request whose evaluation times out. The API server must give up first, since it allows.
    - {name: KUBEWARDEN_POLICY_TIMEOUT, value: "20"}
  requests:
    cpu: 100m
    memory: 256Mi
