- name: strimzi-kafka-operator
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/kafka-operator/charts/strimzi-kafka-operator"
  charts: [strimzi-kafka-operator]
  versions: ["0.45.1-rc1"]
  crds:
  - {group: core.strimzi.io, kinds: [StrimziPodSet], skippable: true}
  - {group: kafka.strimzi.io, kinds: [Kafka, KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker, KafkaMirrorMaker2, KafkaNodePool, KafkaRebalance, KafkaTopic, KafkaUser], skippable: true}
