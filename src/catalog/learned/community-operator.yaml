- name: community-operator
  source: "https://github.com/mongodb/helm-charts/tree/d9e49b22d238/charts/community-operator"
  charts: [community-operator]
  versions: ["0.13.0"]
  crds:
  - {group: mongodbcommunity.mongodb.com, kinds: [MongoDBCommunity], unless: {community-operator-crds.enabled: false}}
