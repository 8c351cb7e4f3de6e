- name: democratic-csi
  source: "https://github.com/democratic-csi/charts/tree/79a3c02588df/stable/democratic-csi"
  charts: [democratic-csi]
  versions: ["0.15.1"]
  components:
  - {name: democratic-csi-controller, secrets: [driver.existingConfigSecret], unless: {controller.hostNetwork: true}}
  - {name: democratic-csi-node, hostNetwork: true, passesLegacyWait: true, secrets: [driver.existingConfigSecret], unless: {node.hostNetwork: false}}
  - {name: democratic-csi-controller, hostNetwork: true, secrets: [driver.existingConfigSecret], when: {controller.hostNetwork: true}}
  - {name: democratic-csi-node, passesLegacyWait: true, secrets: [driver.existingConfigSecret], when: {node.hostNetwork: false}}
  secrets:
  - {name: "{fullname}-driver-config", unless: {driver.existingConfigSecret: "*"}}
