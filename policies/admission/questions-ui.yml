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
