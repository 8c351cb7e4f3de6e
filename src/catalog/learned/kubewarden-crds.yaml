- name: kubewarden-crds
  source: "https://github.com/kubewarden/helm-charts/tree/148b1a901434/charts/kubewarden-crds"
  charts: [kubewarden-crds]
  versions: ["1.28.1"]
  crds:
  - {group: openreports.io, kinds: [ClusterReport, Report], unless: {installOpenReportsCRDs: false}}
  - {group: policies.kubewarden.io, kinds: [AdmissionPolicy, AdmissionPolicyGroup, ClusterAdmissionPolicy, ClusterAdmissionPolicyGroup, PolicyServer]}
  - {group: wgpolicyk8s.io, kinds: [ClusterPolicyReport, PolicyReport], when: {installPolicyReportCRDs: true}}
