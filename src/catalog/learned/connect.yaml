- name: connect
  source: "https://github.com/1Password/connect-helm-charts/tree/723165452a6a/charts/connect"
  charts: [connect]
  versions: ["2.4.1"]
  crds:
  - {group: onepassword.com, kinds: [OnePasswordItem], skippable: true}
