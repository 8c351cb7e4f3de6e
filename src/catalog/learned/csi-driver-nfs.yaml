- name: csi-driver-nfs
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/nfs-driver/charts/csi-driver-nfs"
  charts: [csi-driver-nfs]
  versions: ["4.13.3"]
  crds:
  - {group: snapshot.storage.k8s.io, kinds: [VolumeSnapshot, VolumeSnapshotClass, VolumeSnapshotContent], when: {externalSnapshotter.enabled: true}}
