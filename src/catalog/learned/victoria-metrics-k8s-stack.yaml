- name: victoria-metrics-k8s-stack
  source: "https://github.com/VictoriaMetrics/helm-charts/tree/5823471ac22e/charts/victoria-metrics-k8s-stack"
  charts: [victoria-metrics-k8s-stack]
  versions: ["0.91.2"]
  components:
  - {name: grafana, secrets: [grafana.envFromSecret, grafana.admin.existingSecret, grafana.smtp.existingSecret], unless: {grafana.enabled: false}}
  - {name: victoria-metrics-k8s-stack-sync-job, hook: [post-install], unless: {syncJob.enabled: false}}
  - {name: crds-upgrade-crds, hook: [pre-install], when: {victoria-metrics-operator.crds.upgrade.enabled: true}}
  crds:
  - {group: operator.victoriametrics.com, kinds: [VLAgent, VLCluster, VLDistributed, VLSingle, VLogs, VMAgent, VMAlert, VMAlertmanager, VMAlertmanagerConfig, VMAnomaly, VMAnomalyConfig, VMAuth, VMCluster, VMDistributed, VMNodeScrape, VMPodScrape, VMProbe, VMRule, VMScrapeConfig, VMServiceScrape, VMSingle, VMStaticScrape, VMUser, VTCluster, VTSingle], skippable: true, unless: {victoria-metrics-operator.crds.plain: false, victoria-metrics-operator.enabled: false}}
  - {group: operator.victoriametrics.com, kinds: [VLAgent, VLCluster, VLDistributed, VLSingle, VLogs, VMAgent, VMAlert, VMAlertmanager, VMAlertmanagerConfig, VMAnomaly, VMAnomalyConfig, VMAuth, VMCluster, VMDistributed, VMNodeScrape, VMPodScrape, VMProbe, VMRule, VMScrapeConfig, VMServiceScrape, VMSingle, VMStaticScrape, VMUser, VTCluster, VTSingle], when: {victoria-metrics-operator.crds.plain: false}}
  secrets:
  - {name: "vmalertmanager-{fullname}", unless: {alertmanager.spec.configSecret: "*"}}
  - {name: "{release}-grafana", unless: {grafana.admin.existingSecret: "*", grafana.enabled: false}}
  - {name: "{release}-victoria-metrics-operator-validation", unless: {victoria-metrics-operator.enabled: false}}
  - {name: "{release}-grafana-image-renderer", when: {grafana.imageRenderer.enabled: true}}
  - {name: "{release}-kube-state-metrics-kubeconfig", when: {kube-state-metrics.kubeconfig.enabled: true}}
