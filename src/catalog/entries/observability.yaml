- name: kube-prometheus-stack
  source: https://github.com/prometheus-community/helm-charts/tree/main/charts/kube-prometheus-stack
  charts: [kube-prometheus-stack]
  crds: [{group: monitoring.coreos.com, skippable: true, unless: {crds.enabled: false}}]
  services: [{labels: {app: kube-prometheus-stack-operator}, unless: {prometheusOperator.enabled: false}}]
  components:
  - {name: prometheus-operator, unless: {prometheusOperator.enabled: false, prometheusOperator.hostNetwork: true}}

- name: Prometheus operator CRDs
  source: https://github.com/prometheus-community/helm-charts/tree/main/charts/prometheus-operator-crds
  charts: [prometheus-operator-crds]
  urls: [prometheus-operator/]
  crds: [{group: monitoring.coreos.com}]

- name: Metrics Server
  source: https://github.com/kubernetes-sigs/metrics-server/tree/master/charts/metrics-server
  charts: [metrics-server]
  services: [{labels: {app.kubernetes.io/name: metrics-server}}]
  components: [{name: metrics-server, unless: {hostNetwork.enabled: true}}]

- name: Grafana
  source: https://github.com/grafana-community/helm-charts/tree/main/charts/grafana
  charts: [grafana]
  services: [{labels: {app.kubernetes.io/name: grafana}, unless: {service.enabled: false}}]

- name: Loki
  source: https://github.com/grafana-community/helm-charts/tree/main/charts/loki
  charts: [loki]
  services: [{labels: {app.kubernetes.io/name: loki}}]

- name: Grafana Operator
  source: https://github.com/grafana/grafana-operator/tree/master/deploy/helm/grafana-operator
  charts: [grafana-operator]
  packages: [grafana-operator]
  crds: [{group: grafana.integreatly.org, skippable: true}]
