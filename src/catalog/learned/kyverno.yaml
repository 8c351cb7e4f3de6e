- name: kyverno
  source: "https://github.com/kyverno/kyverno/tree/v1.19.0/charts/kyverno"
  charts: [kyverno]
  versions: ["3.9.0"]
  crds:
  - {group: kyverno.io, kinds: [CleanupPolicy, ClusterCleanupPolicy], unless: {crds.install: false}}
  - {group: kyverno.io, kinds: [ClusterPolicy], unless: {crds.groups.kyverno.clusterpolicies: false, crds.install: false}}
  - {group: kyverno.io, kinds: [GlobalContextEntry], unless: {crds.groups.kyverno.globalcontextentries: false, crds.install: false}}
  - {group: kyverno.io, kinds: [Policy], unless: {crds.groups.kyverno.policies: false, crds.install: false}}
  - {group: kyverno.io, kinds: [PolicyException], unless: {crds.groups.kyverno.policyexceptions: false, crds.install: false}}
  - {group: kyverno.io, kinds: [UpdateRequest], unless: {crds.groups.kyverno.updaterequests: false, crds.install: false}}
  - {group: reports.kyverno.io, kinds: [ClusterEphemeralReport, EphemeralReport], unless: {crds.install: false, crds.reportsServer.enabled: true}}
  - {group: wgpolicyk8s.io, kinds: [ClusterPolicyReport, PolicyReport], unless: {crds.install: false, crds.reportsServer.enabled: true}}
  unreadDependencies: [kyverno-api, openreports, reports-server]
