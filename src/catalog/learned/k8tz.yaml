- name: k8tz
  source: "https://github.com/k8tz/k8tz/tree/3383008f92c0/charts/k8tz"
  charts: [k8tz]
  versions: ["0.19.0"]
  components:
  - {name: k8tz}
  webhooks:
  - {name: admission-controller.k8tz.io, backend: k8tz, matches: {namespaceSelector: {matchExpressions: [{key: k8tz.io/controller-namespace, operator: NotIn, values: ["true"]}, {key: kubernetes.io/metadata.name, operator: NotIn, values: [k8tz, kube-system]}]}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}, {apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [cronjobs]}]}, unless: {webhook.failurePolicy: Ignore}}
