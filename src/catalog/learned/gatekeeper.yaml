- name: gatekeeper
  source: "https://github.com/open-policy-agent/gatekeeper/tree/dd8507eb97f5/charts/gatekeeper"
  charts: [gatekeeper]
  versions: ["3.24.0-beta.0"]
  components:
  - {name: gatekeeper-controller-manager, unless: {controllerManager.hostNetwork: true}}
  - {name: gatekeeper-update-crds-hook, hook: [pre-install], unless: {upgradeCRDs.enabled: false}}
  - {name: gatekeeper-update-namespace-label, hook: [post-install], secrets: [externalCertInjection.secretName], unless: {postInstall.labelNamespace.enabled: false}}
  - {name: gatekeeper-controller-manager, hostNetwork: true, when: {controllerManager.hostNetwork: true}}
  - {name: gatekeeper-probe-webhook-post-install, hook: [post-install], when: {postInstall.labelNamespace.enabled: false}}
  crds:
  - {group: config.gatekeeper.sh, kinds: [Config], skippable: true}
  - {group: connection.gatekeeper.sh, kinds: [Connection], skippable: true}
  - {group: expansion.gatekeeper.sh, kinds: [ExpansionTemplate], skippable: true}
  - {group: externaldata.gatekeeper.sh, kinds: [Provider], skippable: true}
  - {group: mutations.gatekeeper.sh, kinds: [Assign, AssignImage, AssignMetadata, ModifySet], skippable: true}
  - {group: status.gatekeeper.sh, kinds: [ConfigPodStatus, ConnectionPodStatus, ConstraintPodStatus, ConstraintTemplatePodStatus, ExpansionTemplatePodStatus, MutatorPodStatus, ProviderPodStatus], skippable: true}
  - {group: syncset.gatekeeper.sh, kinds: [SyncSet], skippable: true}
  - {group: templates.gatekeeper.sh, kinds: [ConstraintTemplate], skippable: true}
  secrets:
  - {name: gatekeeper-webhook-server-cert, unless: {externalCertInjection.enabled: true}}
  webhooks:
  - {name: check-ignore-label.gatekeeper.sh, backend: gatekeeper-controller-manager, matches: {namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: ["${namespace}"]}]}, rules: [{apiGroups: [""], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [namespaces], scope: "*"}]}, unless: {disableValidatingWebhook: true, validatingWebhookCheckIgnoreFailurePolicy: Ignore}}
