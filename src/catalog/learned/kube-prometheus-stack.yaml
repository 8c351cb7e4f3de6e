- name: kube-prometheus-stack
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/kube-prometheus-stack"
  charts: [kube-prometheus-stack]
  versions: ["88.5.3"]
  components:
  - {name: grafana, secrets: [grafana.admin.existingSecret, grafana.envFromSecret, grafana.smtp.existingSecret], unless: {grafana.enabled: false}}
  - {name: kube-prometheus-s-admission-create, hook: [pre-install], unless: {prometheusOperator.admissionWebhooks.certManager.enabled: true, prometheusOperator.admissionWebhooks.enabled: false, prometheusOperator.admissionWebhooks.patch.enabled: false, prometheusOperator.enabled: false}}
  - {name: kube-prometheus-s-admission-patch, hook: [post-install], unless: {prometheusOperator.admissionWebhooks.certManager.enabled: true, prometheusOperator.admissionWebhooks.enabled: false, prometheusOperator.admissionWebhooks.patch.enabled: false, prometheusOperator.enabled: false}}
  - {name: kube-prometheus-s-operator, unless: {prometheusOperator.enabled: false, prometheusOperator.hostNetwork: true}}
  - {name: crds-upgrade, hook: [pre-install], when: {crds.upgradeJob.enabled: true}}
  - {name: kube-prometheus-s-operator, hostNetwork: true, unless: {prometheusOperator.enabled: false}, when: {prometheusOperator.hostNetwork: true}}
  crds:
  - {group: monitoring.coreos.com, kinds: [Alertmanager, AlertmanagerConfig, PodMonitor, Probe, Prometheus, PrometheusAgent, PrometheusRule, ScrapeConfig, ServiceMonitor, ThanosRuler], skippable: true, unless: {crds.enabled: false}}
  secrets:
  - {name: "alertmanager-{release}-kube-prometheus-s-alertmanager", unless: {alertmanager.alertmanagerSpec.useExistingSecret: true, alertmanager.enabled: false}}
  - {name: "{release}-grafana", unless: {grafana.admin.existingSecret: "*", grafana.enabled: false}}
  - {name: kube-prometheus-stack-thanos-ruler, when: {thanosRuler.enabled: true}}
  - {name: "{release}-grafana-image-renderer", when: {grafana.imageRenderer.enabled: true}}
  - {name: "{release}-kube-state-metrics-kubeconfig", when: {kube-state-metrics.kubeconfig.enabled: true}}
  webhooks:
  - {name: alertmanagerconfigsvalidate.monitoring.coreos.com, backend: kube-prometheus-s-operator, matches: {rules: [{apiGroups: [monitoring.coreos.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [alertmanagerconfigs]}]}, when: {prometheusOperator.admissionWebhooks.patch.enabled: false}}
  - {name: prometheusrulemutate.monitoring.coreos.com, backend: kube-prometheus-s-operator, matches: {rules: [{apiGroups: [monitoring.coreos.com], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [prometheusrules]}]}, when: {prometheusOperator.admissionWebhooks.patch.enabled: false}}
  - {name: prometheusrulevalidate.monitoring.coreos.com, backend: kube-prometheus-s-operator, matches: {rules: [{apiGroups: [monitoring.coreos.com], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [prometheusrules]}]}, when: {prometheusOperator.admissionWebhooks.patch.enabled: false}}
