- name: grafana
  source: "https://github.com/grafana-community/helm-charts/tree/3386a1156177/charts/grafana"
  charts: [grafana]
  versions: ["12.11.1"]
  components:
  - {name: grafana, secrets: [envFromSecret, admin.existingSecret, smtp.existingSecret]}
  secrets:
  - {name: "{fullname}", unless: {admin.existingSecret: "*"}}
  - {name: "{fullname}-image-renderer", when: {imageRenderer.enabled: true}}
