- name: fluent-operator
  source: "https://github.com/fluent/helm-charts/tree/5b81bf7a5a5d/charts/fluent-operator"
  charts: [fluent-operator]
  versions: ["4.3.0"]
  crds:
  - {group: fluentbit.fluent.io, kinds: [ClusterFilter, ClusterFluentBitConfig, ClusterInput, ClusterMultilineParser, ClusterOutput, ClusterParser, Collector, Filter, FluentBit, FluentBitConfig, MultilineParser, Output, Parser], skippable: true}
  - {group: fluentd.fluent.io, kinds: [ClusterFilter, ClusterFluentdConfig, ClusterInput, ClusterOutput, Filter, Fluentd, FluentdConfig, Input, Output], skippable: true}
  secrets:
  - {name: loki-http-auth, when: {fluentbit.output.loki.enable: true}}
  - {name: loki-http-pass, when: {fluentbit.output.loki.enable: true}}
  - {name: loki-tenant-id, when: {fluentbit.output.loki.enable: true}}
