- name: ingress-nginx
  source: "https://github.com/cozystack/cozystack/tree/3c780acd417f/packages/system/ingress-nginx/charts/ingress-nginx"
  charts: [ingress-nginx]
  versions: ["4.11.2"]
  components:
  - {name: ingress-nginx-admission-create, hook: [pre-install], unless: {controller.admissionWebhooks.certManager.enabled: true, controller.admissionWebhooks.enabled: false, controller.admissionWebhooks.patch.enabled: false}}
  - {name: ingress-nginx-admission-patch, hook: [post-install], unless: {controller.admissionWebhooks.certManager.enabled: true, controller.admissionWebhooks.enabled: false, controller.admissionWebhooks.patch.enabled: false}}
  - {name: ingress-nginx-controller, unless: {controller.hostNetwork: true}}
  - {name: ingress-nginx-controller, hostNetwork: true, when: {controller.hostNetwork: true}}
  webhooks:
  - {name: validate.nginx.ingress.kubernetes.io, backend: ingress-nginx-controller, matches: {rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]}, unless: {controller.admissionWebhooks.enabled: false, controller.admissionWebhooks.failurePolicy: Ignore}}
