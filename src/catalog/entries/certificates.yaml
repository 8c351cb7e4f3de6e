- name: cert-manager
  source: https://github.com/cert-manager/cert-manager/tree/v1.20.2/deploy/charts/cert-manager
  charts: [cert-manager]
  urls: [cert-manager/cert-manager/, jetstack/cert-manager/]
  crds:
  - {group: cert-manager.io, when: {crds.enabled: true}}
  - {group: cert-manager.io, when: {installCRDs: true}}
  services:
  - labels: {app.kubernetes.io/name: webhook, app.kubernetes.io/component: webhook}
  - labels: {app.kubernetes.io/name: cert-manager, app.kubernetes.io/component: controller}
    unless: {prometheus.enabled: false, prometheus.podmonitor.enabled: true}
  components:
  - {name: cert-manager, images: [cert-manager-controller], provides: ["controller:cert-manager.io"]}
  - {name: cert-manager-webhook, unless: {webhook.hostNetwork: true}}
  - {name: cert-manager-webhook, when: {webhook.hostNetwork: true}, unless: {webhook.tolerations: "*"}, hostNetwork: true}
  webhooks:
  - name: webhook.cert-manager.io
    backend: cert-manager-webhook
    matches:
      rules: [{apiGroups: [cert-manager.io, acme.cert-manager.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: ["*/*"]}]
      namespaceSelector:
        matchExpressions: [{key: cert-manager.io/disable-validation, operator: NotIn, values: ["true"]}]
    unless: {webhook.validatingWebhookConfiguration.namespaceSelector: "*"}
  kinds:
  - group: cert-manager.io
    kind: Certificate
    secret: [spec.secretName]
    after: {field: spec.issuerRef, defaultKind: Issuer}
    argocdHealth: true
  - {group: cert-manager.io, kind: Issuer, argocdHealth: true}
  - {group: cert-manager.io, kind: ClusterIssuer, clusterScoped: true, argocdHealth: true}

- name: trust-manager
  source: https://github.com/cert-manager/trust-manager/tree/main/deploy/charts/trust-manager
  charts: [trust-manager]
  crds: [{group: trust.cert-manager.io, unless: {crds.enabled: false}}]
  services: [{labels: {app.kubernetes.io/name: trust-manager}}]
  components:
  # Its pod mounts the Secret of a Certificate in the same chart.
  - name: trust-manager
    unless: {app.webhook.tls.helmCert.enabled: true, app.webhook.hostNetwork: true}
    needs: ["controller:cert-manager.io"]
  kinds:
  - {group: trust.cert-manager.io, kind: Bundle, clusterScoped: true}
