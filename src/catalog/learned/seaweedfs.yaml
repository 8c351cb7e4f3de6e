- name: seaweedfs
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/seaweedfs/charts/seaweedfs"
  charts: [seaweedfs]
  versions: ["4.31.0"]
  secrets:
  - {name: "{fullname}-db-secret", unless: {filer.enabled: false}}
  - {name: "{fullname}-sftp-secret", when: {allInOne.enabled: true}}
  - {name: "{fullname}-sftp-secret", when: {sftp.enabled: true}}
