- name: community-operator-crds
  source: "https://github.com/mongodb/helm-charts/tree/d9e49b22d238/charts/community-operator-crds"
  charts: [community-operator-crds]
  versions: ["0.13.0"]
  crds:
  - {group: mongodbcommunity.mongodb.com, kinds: [MongoDBCommunity]}
