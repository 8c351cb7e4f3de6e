- name: longhorn
  source: "https://github.com/longhorn/charts/tree/ca9f71c73060/charts/longhorn"
  charts: [longhorn]
  versions: ["1.6.1-rc3"]
  crds:
  - {group: longhorn.io, kinds: [BackingImage, BackingImageDataSource, BackingImageManager, Backup, BackupBackingImage, BackupTarget, BackupVolume, Engine, EngineImage, InstanceManager, Node, Orphan, RecurringJob, Replica, Setting, ShareManager, Snapshot, SupportBundle, SystemBackup, SystemRestore, Volume, VolumeAttachment]}
