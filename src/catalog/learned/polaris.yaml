- name: polaris
  source: "https://github.com/FairwindsOps/charts/tree/21a94b6700f7/stable/polaris"
  charts: [polaris]
  versions: ["6.0.0"]
  components:
  - {name: polaris-webhook, when: {webhook.enable: true}}
  webhooks:
  - {name: polaris.fairwinds.com, backend: polaris-webhook, matches: {namespaceSelector: {matchExpressions: [{key: control-plane, operator: DoesNotExist}]}, rules: [{apiGroups: [apps], apiVersions: [v1, v1beta1, v1beta2], operations: [CREATE, UPDATE], resources: [daemonsets, deployments, statefulsets], scope: Namespaced}, {apiGroups: [batch], apiVersions: [v1, v1beta1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs], scope: Namespaced}, {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, replicationcontrollers], scope: Namespaced}]}, when: {webhook.enable: true}}
