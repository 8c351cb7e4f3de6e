- name: Kyverno
  source: https://github.com/kyverno/kyverno/tree/main/charts/kyverno
  charts: [kyverno]
  urls: [kyverno/kyverno/]
  crds:
  - {group: kyverno.io, unless: {crds.install: false}}
  - {group: policies.kyverno.io, unless: {crds.install: false}}
  - {group: reports.kyverno.io, unless: {crds.install: false}}
  services: [{labels: {app.kubernetes.io/component: admission-controller}}]
  components:
  - {name: kyverno, images: [kyverno/kyverno], unless: {admissionController.hostNetwork: true}, provides: ["controller:kyverno.io"]}
  kinds:
  - {group: kyverno.io, kind: ClusterPolicy, clusterScoped: true}

- name: Gatekeeper
  source: https://github.com/open-policy-agent/gatekeeper/tree/master/charts/gatekeeper
  charts: [gatekeeper]
  crds:
  - {group: templates.gatekeeper.sh, skippable: true}
  - {group: config.gatekeeper.sh, skippable: true}
  - {group: mutations.gatekeeper.sh, skippable: true}
  - {group: connection.gatekeeper.sh, skippable: true}
  - {group: expansion.gatekeeper.sh, skippable: true}
  - {group: externaldata.gatekeeper.sh, skippable: true}
  - {group: syncset.gatekeeper.sh, skippable: true}
  suppliers:
  - group: templates.gatekeeper.sh
    kind: ConstraintTemplate
    definesGroup: constraints.gatekeeper.sh
    definesKinds: [spec.crd.spec.names.kind]
  services: [{labels: {gatekeeper.sh/system: "yes"}}]
  components:
  - {name: gatekeeper, images: [openpolicyagent/gatekeeper], unless: {controllerManager.hostNetwork: true}}
  webhooks:
  - name: check-ignore-label.gatekeeper.sh
    backend: gatekeeper
    matches:
      rules: [{apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [namespaces]}]
      # The chart exempts its own namespace, of which this is the usual name.
      namespaceSelector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [gatekeeper-system]}]
    unless: {disableValidatingWebhook: true, validatingWebhookCheckIgnoreFailurePolicy: Ignore, controllerManager.hostNetwork: true}
  kinds:
  - {group: templates.gatekeeper.sh, kind: ConstraintTemplate, clusterScoped: true}

- name: Kubewarden
  source: https://github.com/kubewarden/helm-charts/tree/main/charts/kubewarden-controller
  charts: [kubewarden-controller]
  services: [{labels: {app.kubernetes.io/name: kubewarden-controller}}]
  components:
  - {name: kubewarden-controller, images: [adm-controller/controller], unless: {hostNetwork: true}, provides: ["controller:policies.kubewarden.io"]}
  webhooks:
  - name: mclusteradmissionpolicy.kb.io
    backend: kubewarden-controller
    matches:
      rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicies]}]
    unless: {hostNetwork: true}
  kinds:
  - {group: policies.kubewarden.io, kind: ClusterAdmissionPolicy, clusterScoped: true}
  - {group: policies.kubewarden.io, kind: PolicyServer, clusterScoped: true}

# From Kubewarden 1.37 one chart holds the CRDs, the controller and the defaults.
- name: Kubewarden admission controller
  source: https://github.com/kubewarden/helm-charts/tree/main/charts/admission-controller
  charts: [admission-controller]
  crds: [{group: policies.kubewarden.io}]
  components:
  - {name: admission-controller, unless: {hostNetwork: true}, provides: ["controller:policies.kubewarden.io"]}
  webhooks:
  - name: mclusteradmissionpolicy.kb.io
    backend: admission-controller
    matches:
      rules: [{apiGroups: [policies.kubewarden.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusteradmissionpolicies]}]
    unless: {hostNetwork: true}

- name: Kubewarden CRDs
  source: https://github.com/kubewarden/helm-charts/tree/main/charts/kubewarden-crds
  charts: [kubewarden-crds]
  crds: [{group: policies.kubewarden.io}]

- name: NeuVector
  source: https://github.com/neuvector/neuvector-helm/pull/642
  components:
  - {name: neuvector-controller, images: [neuvector/controller], quorum: {peers: [CLUSTER_JOIN_ADDR]}}
