- name: contour
  source: "https://github.com/bitnami/charts/tree/5165628ae066/bitnami/contour"
  charts: [contour]
  versions: ["21.1.5"]
  components:
  - {name: contour-contour, secrets: [tlsExistingSecret, contour.extraEnvVarsSecret, contour.tlsExistingSecret], unless: {contour.enabled: false}}
  - {name: contour-contour-certgen, hook: [pre-install], secrets: [contour.extraEnvVarsSecret], unless: {contour.enabled: false, tlsExistingSecret: "*"}}
  - {name: contour-envoy, passesLegacyWait: true, secrets: [tlsExistingSecret, contour.extraEnvVarsSecret, envoy.extraEnvVarsSecret, envoy.tlsExistingSecret], unless: {envoy.enabled: false, envoy.hostNetwork: true}}
  - {name: contour-envoy, hostNetwork: true, passesLegacyWait: true, secrets: [tlsExistingSecret, contour.extraEnvVarsSecret, envoy.extraEnvVarsSecret, envoy.tlsExistingSecret], unless: {envoy.enabled: false}, when: {envoy.hostNetwork: true}}
  crds:
  - {group: projectcontour.io, kinds: [ContourConfiguration, ContourDeployment, ExtensionService, HTTPProxy, TLSCertificateDelegation], unless: {contour.manageCRDs: false}}
  - {group: gateway.networking.k8s.io, kinds: [BackendLBPolicy, BackendTLSPolicy, GRPCRoute, Gateway, GatewayClass, HTTPRoute, ReferenceGrant, TCPRoute, TLSRoute, UDPRoute], when: {gatewayAPI.manageCRDs: true}}
