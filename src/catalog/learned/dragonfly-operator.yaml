- name: dragonfly-operator
  source: "https://github.com/dragonflydb/dragonfly-operator/tree/b28637d78d82/charts/dragonfly-operator"
  charts: [dragonfly-operator]
  versions: [v1.6.1]
  crds:
  - {group: dragonflydb.io, kinds: [Dragonfly], unless: {crds.install: false}}
