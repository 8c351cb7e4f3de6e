- name: falcosidekick
  source: "https://github.com/falcosecurity/charts/tree/548458c6e66d/charts/falcosidekick"
  charts: [falcosidekick]
  versions: ["0.14.0"]
  components:
  - {name: falcosidekick, secrets: [config.existingSecret]}
  secrets:
  - {name: "{fullname}"}
  - {name: "{fullname}-ui", when: {webui.enabled: true}}
  - {name: "{fullname}-ui-redis", when: {webui.enabled: true}}
