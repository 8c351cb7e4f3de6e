- name: velero
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/velero/charts/velero"
  charts: [velero]
  versions: ["12.0.3"]
  components:
  - {name: velero, secrets: [credentials.existingSecret]}
  - {name: velero-upgrade-crds, hook: [pre-install], unless: {upgradeCRDs: false}}
  crds:
  - {group: velero.io, kinds: [Backup, BackupRepository, BackupStorageLocation, DataDownload, DataUpload, DeleteBackupRequest, DownloadRequest, PodVolumeBackup, PodVolumeRestore, Restore, Schedule, ServerStatusRequest, VolumeSnapshotLocation], skippable: true}
  secrets:
  - {name: "{fullname}", unless: {credentials.existingSecret: "*", credentials.useSecret: false}}
