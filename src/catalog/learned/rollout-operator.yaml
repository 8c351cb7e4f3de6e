- name: rollout-operator
  source: "https://github.com/grafana/helm-charts/tree/7a0ab968961a/charts/rollout-operator"
  charts: [rollout-operator]
  versions: ["0.51.1"]
  components:
  - {name: rollout-operator, unless: {hostNetwork: true}}
  - {name: rollout-operator, hostNetwork: true, when: {hostNetwork: true}}
  crds:
  - {group: rollout-operator.grafana.com, kinds: [ReplicaTemplate, ZoneAwarePodDisruptionBudget], skippable: true, unless: {crds.enabled: false}}
  webhooks:
  - {name: "no-downscale-${namespace}.grafana.com", backend: rollout-operator, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets, statefulsets/scale], scope: Namespaced}]}, unless: {webhooks.enabled: false, webhooks.failurePolicy: Ignore}}
  - {name: "pod-eviction-${namespace}.grafana.com", backend: rollout-operator, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction], scope: Namespaced}]}, unless: {webhooks.enabled: false, webhooks.failurePolicy: Ignore}}
  - {name: "prepare-downscale-${namespace}.grafana.com", backend: rollout-operator, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets, statefulsets/scale], scope: Namespaced}]}, unless: {webhooks.enabled: false, webhooks.failurePolicy: Ignore}}
  - {name: "zpdb-validation-${namespace}.grafana.com", backend: rollout-operator, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [rollout-operator.grafana.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [zoneawarepoddisruptionbudgets], scope: Namespaced}]}, unless: {webhooks.enabled: false, webhooks.failurePolicy: Ignore}}
