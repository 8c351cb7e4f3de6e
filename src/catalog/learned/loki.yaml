- name: loki
  source: "https://github.com/grafana-community/helm-charts/tree/3386a1156177/charts/loki"
  charts: [loki]
  versions: ["18.11.0"]
  crds:
  - {group: rollout-operator.grafana.com, kinds: [ReplicaTemplate, ZoneAwarePodDisruptionBudget], skippable: true, when: {rollout_operator.enabled: true}}
  unreadDependencies: [minio]
