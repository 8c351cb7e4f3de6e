- name: prometheus-operator-crds
  source: "https://github.com/prometheus-community/helm-charts/tree/cf408a290aec/charts/prometheus-operator-crds"
  charts: [prometheus-operator-crds]
  versions: ["31.0.1"]
  crds:
  - {group: monitoring.coreos.com, kinds: [Alertmanager], unless: {crds.alertmanagers.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [AlertmanagerConfig], unless: {crds.alertmanagerconfigs.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [PodMonitor], unless: {crds.podmonitors.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [Probe], unless: {crds.probes.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [Prometheus], unless: {crds.prometheuses.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [PrometheusAgent], unless: {crds.prometheusagents.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [PrometheusRule], unless: {crds.prometheusrules.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [ScrapeConfig], unless: {crds.scrapeconfigs.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [ServiceMonitor], unless: {crds.servicemonitors.enabled: false}}
  - {group: monitoring.coreos.com, kinds: [ThanosRuler], unless: {crds.thanosrulers.enabled: false}}
