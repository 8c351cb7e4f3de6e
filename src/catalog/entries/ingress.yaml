- name: ingress-nginx
  source: https://github.com/kubernetes/ingress-nginx/tree/helm-chart-4.11.2/charts/ingress-nginx
  charts: [ingress-nginx]
  services:
  - labels: {app.kubernetes.io/name: ingress-nginx, app.kubernetes.io/component: controller}
    unless: {controller.service.enabled: false}
  components:
  - {name: ingress-nginx, unless: {controller.hostNetwork: true}}
  - {name: ingress-nginx, when: {controller.hostNetwork: true}, unless: {controller.tolerations: "*"}, hostNetwork: true}
  webhooks:
  - name: validate.nginx.ingress.kubernetes.io
    backend: ingress-nginx
    matches:
      rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]
    unless:
      controller.admissionWebhooks.enabled: false
      controller.admissionWebhooks.failurePolicy: Ignore
      controller.admissionWebhooks.namespaceSelector: "*"
      controller.admissionWebhooks.objectSelector: "*"

- name: Traefik
  source: https://github.com/traefik/traefik-helm-chart/tree/master/traefik
  charts: [traefik]
  crds: [{group: traefik.io, skippable: true}]
  services: [{labels: {app.kubernetes.io/name: traefik}, unless: {service.enabled: false}}]
  components: [{name: traefik, unless: {hostNetwork: true}}]

- name: Envoy Gateway
  source: https://github.com/envoyproxy/gateway/tree/main/charts/gateway-helm
  charts: [gateway-helm]
  crds: [{group: gateway.envoyproxy.io, skippable: true, unless: {crds.enabled: false}}]
  services: [{labels: {app.kubernetes.io/name: gateway-helm, control-plane: envoy-gateway}}]
  components: [{name: envoy-gateway}]
