- name: mongodb-kubernetes
  source: "https://github.com/mongodb/helm-charts/tree/d9e49b22d238/charts/mongodb-kubernetes"
  charts: [mongodb-kubernetes]
  versions: ["1.9.1"]
  crds:
  - {group: ai.mongodb.com, kinds: [VoyageAI], skippable: true}
  - {group: mongodb.com, kinds: [ClusterMongoDBRole, MongoDB, MongoDBMultiCluster, MongoDBOpsManager, MongoDBSearch, MongoDBUser], skippable: true}
  - {group: mongodbcommunity.mongodb.com, kinds: [MongoDBCommunity], skippable: true}
