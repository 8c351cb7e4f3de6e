- name: actions-runner-controller
  source: "https://github.com/actions/actions-runner-controller/tree/2ee6b3b8e8d2/charts/actions-runner-controller"
  charts: [actions-runner-controller]
  versions: ["0.23.7"]
  components:
  - {name: actions-runner-controller, secrets: [authSecret.name]}
  crds:
  - {group: actions.summerwind.dev, kinds: [HorizontalRunnerAutoscaler, Runner, RunnerDeployment, RunnerReplicaSet, RunnerSet], skippable: true}
  secrets:
  - {name: "{fullname}-serving-cert", when: {certManagerEnabled: false}}
  - {name: controller-manager, when: {authSecret.create: true}}
  webhooks:
  - {name: mutate-runner-pod.webhook.actions.summerwind.dev, backend: actions-runner-controller, matches: {objectSelector: {matchLabels: {actions-runner-controller/inject-registration-token: "true"}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}, unless: {scope.singleNamespace: true}}
  - {name: mutate.runner.actions.summerwind.dev, backend: actions-runner-controller, matches: {rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runners]}]}, unless: {scope.singleNamespace: true}}
  - {name: mutate.runnerdeployment.actions.summerwind.dev, backend: actions-runner-controller, matches: {rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerdeployments]}]}, unless: {scope.singleNamespace: true}}
  - {name: mutate.runnerreplicaset.actions.summerwind.dev, backend: actions-runner-controller, matches: {rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerreplicasets]}]}, unless: {scope.singleNamespace: true}}
  - {name: validate.runner.actions.summerwind.dev, backend: actions-runner-controller, matches: {rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runners]}]}, unless: {scope.singleNamespace: true}}
  - {name: validate.runnerdeployment.actions.summerwind.dev, backend: actions-runner-controller, matches: {rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerdeployments]}]}, unless: {scope.singleNamespace: true}}
  - {name: validate.runnerreplicaset.actions.summerwind.dev, backend: actions-runner-controller, matches: {rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerreplicasets]}]}, unless: {scope.singleNamespace: true}}
  - {name: mutate-runner-pod.webhook.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, objectSelector: {matchLabels: {actions-runner-controller/inject-registration-token: "true"}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}, when: {scope.singleNamespace: true}}
  - {name: mutate.runner.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runners]}]}, when: {scope.singleNamespace: true}}
  - {name: mutate.runnerdeployment.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerdeployments]}]}, when: {scope.singleNamespace: true}}
  - {name: mutate.runnerreplicaset.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerreplicasets]}]}, when: {scope.singleNamespace: true}}
  - {name: validate.runner.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runners]}]}, when: {scope.singleNamespace: true}}
  - {name: validate.runnerdeployment.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerdeployments]}]}, when: {scope.singleNamespace: true}}
  - {name: validate.runnerreplicaset.actions.summerwind.dev, backend: actions-runner-controller, matches: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}, rules: [{apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [runnerreplicasets]}]}, when: {scope.singleNamespace: true}}
