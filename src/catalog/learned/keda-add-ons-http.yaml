- name: keda-add-ons-http
  source: "https://github.com/kedacore/charts/tree/1444d00d90d7/http-add-on"
  charts: [keda-add-ons-http]
  versions: ["0.15.0"]
  crds:
  - {group: http.keda.sh, kinds: [HTTPScaledObject, InterceptorRoute], unless: {crds.install: false}}
