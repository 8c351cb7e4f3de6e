- name: keda
  source: "https://github.com/kedacore/charts/tree/1444d00d90d7/keda"
  charts: [keda]
  versions: ["2.20.2"]
  components:
  - {name: keda-admission-webhooks, secrets: [certificates.secretName], unless: {webhooks.enabled: false}}
  - {name: keda-operator, secrets: [grpcTLSCertsSecret]}
  - {name: keda-operator-metrics-apiserver, secrets: [grpcTLSCertsSecret, certificates.secretName]}
  crds:
  - {group: eventing.keda.sh, kinds: [CloudEventSource, ClusterCloudEventSource], unless: {crds.install: false}}
  - {group: keda.sh, kinds: [ClusterTriggerAuthentication, ScaledJob, ScaledObject, TriggerAuthentication], unless: {crds.install: false}}
