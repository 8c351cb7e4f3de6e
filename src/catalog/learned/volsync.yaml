- name: volsync
  source: "https://github.com/backube/volsync/tree/5ca54dab3f41/helm/volsync"
  charts: [volsync]
  versions: ["0.17.0"]
  crds:
  - {group: volsync.backube, kinds: [ReplicationDestination, ReplicationSource], unless: {manageCRDs: false}}
