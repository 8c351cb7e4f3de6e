- name: jenkins
  source: "https://github.com/jenkinsci/helm-charts/tree/22055414e808/charts/jenkins"
  charts: [jenkins]
  versions: ["5.9.53"]
  components:
  - {name: jenkins, secrets: [controller.existingSecret, controller.admin.existingSecret]}
  secrets:
  - {name: "{fullname}", unless: {controller.admin.createSecret: false, controller.admin.existingSecret: "*"}}
