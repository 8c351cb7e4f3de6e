- name: gemini
  source: "https://github.com/FairwindsOps/charts/tree/21a94b6700f7/stable/gemini"
  charts: [gemini]
  versions: ["2.2.0"]
  crds:
  - {group: gemini.fairwinds.com, kinds: [SnapshotGroup], skippable: true}
