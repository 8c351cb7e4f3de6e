# Written from policies/admission by `make generate`, which keeps createdAt.
# The image is a local placeholder. The release workflow attaches a copy that names its registry.
version: 0.1.0
name: waitknot
displayName: waitknot
createdAt: "2026-12-25T00:00:00Z"
description: Denies changes that would make an install wait forever, and says which wait to remove
license: Apache-2.0
keywords: [deadlock, flux, helm, dependencies]
containersImages:
  - name: policy
    image: localhost:5000/waitknot-admission:v0.1.0
install: |
  Install it with the Helm chart, which gives it a PolicyServer of its own and the RBAC that it needs.

  A policy written by hand should have `failurePolicy: Ignore`, no `timeoutEvalSeconds`, and a PolicyServer of its own
  whose `KUBEWARDEN_POLICY_TIMEOUT` is well above the policy's `timeoutSeconds`. Set
  `serviceAccount: <namespace>/<name>` to that server's account. Without that setting, a list that RBAC forbids hangs
  the server. Start with `mode: monitor`.
annotations:
  kubewarden/mutation: "false"
  kubewarden/resources: HelmRelease, Kustomization, Deployment, StatefulSet, DaemonSet, Job, CronJob, PodDisruptionBudget
  kubewarden/rules: |
    - {"apiGroups":["helm.toolkit.fluxcd.io"],"apiVersions":["v2"],"operations":["CREATE","UPDATE","DELETE"],"resources":["helmreleases"]}
    - {"apiGroups":["kustomize.toolkit.fluxcd.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["kustomizations"]}
    - {"apiGroups":["fluxcd.controlplane.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["resourcesets"]}
    - {"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE","UPDATE","DELETE"],"resources":["deployments"]}
    - {"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE","UPDATE","DELETE"],"resources":["statefulsets"]}
    - {"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE","UPDATE","DELETE"],"resources":["daemonsets"]}
    - {"apiGroups":["batch"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["jobs"]}
    - {"apiGroups":["batch"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["cronjobs"]}
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["DELETE"],"resources":["services"]}
    - {"apiGroups":["policy"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["poddisruptionbudgets"]}
    - {"apiGroups":[""],"apiVersions":["v1"],"operations":["DELETE"],"resources":["namespaces"]}
    - {"apiGroups":["pkg.crossplane.io"],"apiVersions":["v1"],"operations":["DELETE"],"resources":["providers"]}
  kubewarden/contextAwareResources: |
    - {"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease"}
    - {"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization"}
    - {"apiVersion":"source.toolkit.fluxcd.io/v1","kind":"OCIRepository"}
    - {"apiVersion":"source.toolkit.fluxcd.io/v1","kind":"HelmChart"}
    - {"apiVersion":"fluxcd.controlplane.io/v1","kind":"ResourceSet"}
    - {"apiVersion":"apps/v1","kind":"Deployment"}
    - {"apiVersion":"apps/v1","kind":"StatefulSet"}
    - {"apiVersion":"apps/v1","kind":"DaemonSet"}
    - {"apiVersion":"batch/v1","kind":"Job"}
    - {"apiVersion":"v1","kind":"Service"}
    - {"apiVersion":"v1","kind":"ResourceQuota"}
    - {"apiVersion":"v1","kind":"LimitRange"}
    - {"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy"}
    - {"apiVersion":"networking.k8s.io/v1","kind":"Ingress"}
    - {"apiVersion":"v1","kind":"PersistentVolumeClaim"}
    - {"apiVersion":"storage.k8s.io/v1","kind":"StorageClass"}
    - {"apiVersion":"policy/v1","kind":"PodDisruptionBudget"}
    - {"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler"}
    - {"apiVersion":"v1","kind":"Node"}
    - {"apiVersion":"apiregistration.k8s.io/v1","kind":"APIService"}
    - {"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition"}
    - {"apiVersion":"v1","kind":"Namespace"}
    - {"apiVersion":"admissionregistration.k8s.io/v1","kind":"MutatingWebhookConfiguration"}
    - {"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingWebhookConfiguration"}
    - {"apiVersion":"v1","kind":"ConfigMap"}
    - {"apiVersion":"v1","kind":"Secret"}
    - {"apiVersion":"v1","kind":"ServiceAccount"}
    - {"apiVersion":"scheduling.k8s.io/v1","kind":"PriorityClass"}
    - {"apiVersion":"node.k8s.io/v1","kind":"RuntimeClass"}
  kubewarden/questions-ui: |
    # The form that Rancher shows for the settings. `rules`, `catalog` and `context` are edited as YAML.
    questions:
      - variable: serviceAccount
        label: The policy server's account
        description: >-
          As <namespace>/<name>. The policy asks whether this account may list a kind before it does.
          Without it, a list that RBAC forbids hangs the policy server.
        type: string
        default: kubewarden/policy-server
        required: true
        group: Settings
      - variable: clusterDomain
        label: Cluster domain
        description: The cluster's DNS domain. If it is empty, the policy reads it from CoreDNS's Corefile.
        type: string
        default: ""
        group: Settings
      - variable: provided
        label: Provided beforehand
        description: What exists before anything is installed, such as cni, dns, crd:<group> or secret:<namespace>/<name>.
        type: array[
        default: []
        group: Settings
      - variable: auditLevel
        label: Audit level
        description: The least severity that fails a background audit.
        type: enum
        options: [error, warning, note, "off"]
        default: warning
        group: Settings
      - variable: redactOtherNamespaces
        label: Hide other namespaces
        description: Keeps the names of objects in other namespaces out of denials and warnings.
        type: boolean
        default: false
        group: Settings
