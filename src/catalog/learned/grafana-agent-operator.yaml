- name: grafana-agent-operator
  source: "https://github.com/grafana/helm-charts/tree/7a0ab968961a/charts/agent-operator"
  charts: [grafana-agent-operator]
  versions: ["0.5.2"]
  crds:
  - {group: monitoring.coreos.com, kinds: [PodMonitor, Probe, ServiceMonitor], skippable: true}
  - {group: monitoring.grafana.com, kinds: [GrafanaAgent, Integration, LogsInstance, MetricsInstance, PodLogs], skippable: true}
