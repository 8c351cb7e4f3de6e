- name: rook-ceph
  source: "https://github.com/rook/rook/tree/v1.20.6/deploy/charts/rook-ceph"
  charts: [rook-ceph]
  versions: ["1.20.6"]
  crds:
  - {group: ceph.rook.io, kinds: [CephBlockPool, CephBlockPoolRadosNamespace, CephBucketNotification, CephBucketTopic, CephCOSIDriver, CephClient, CephCluster, CephFilesystem, CephFilesystemMirror, CephFilesystemSubVolumeGroup, CephNFS, CephNVMeOFGateway, CephObjectRealm, CephObjectStore, CephObjectStoreAccount, CephObjectStoreUser, CephObjectZone, CephObjectZoneGroup, CephRBDMirror], unless: {crds.enabled: false}}
  - {group: objectbucket.io, kinds: [ObjectBucket, ObjectBucketClaim], unless: {crds.enabled: false}}
  unreadDependencies: [ceph-csi-operator]
