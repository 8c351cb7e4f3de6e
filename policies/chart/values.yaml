# kubewarden or gatekeeper. The engine must be installed already.
engine: kubewarden

# monitor allows every request, and turns what it would deny into a warning. enforce denies.
mode: monitor

# Namespaces in which it denies already, while the mode is monitor.
enforcedNamespaces: []

# Where `make push` put the module, and where the provider's image is: a host and a path.
# Required, unless kubewarden.module or gatekeeper.image is set. The chart that `make push` uploads has it filled in.
registry: ""

# What is judged.
policies:
  # HelmReleases and Kustomizations.
  flux: true
  # The Flux Operator's ResourceSets. Where it is not installed, audits would count this policy as errored.
  resourcesets: false
  # Deployments, StatefulSets, DaemonSets, Jobs, CronJobs and PodDisruptionBudgets; deletes of Services and Namespaces.
  workloads: true
  # A whole Helm release, from the record that Helm stores before it applies anything.
  helm: true
  # Webhook configurations, APIServices and, under Kubewarden, the conversion webhooks of CRDs. In audits only.
  webhooks: true

# Lets the engine get any Secret by name, to see whether it exists. Without that, a knot through a Secret is a warning
# and never a denial. RBAC cannot grant less than the content, although the module asks for the metadata alone.
readSecrets: false

# Requests in these namespaces are not judged.
excludedNamespaces: []

# For a cluster that serves a kind in another version, such as {OCIRepository: source.toolkit.fluxcd.io/v1beta2}.
apiVersions: {}

# More custom resources to list, each as {apiVersion, kind, resource}. Deleting the controller that their finalizers
# need then brings a warning.
customResources: []

# The keys of waitknot.yaml, such as clusterDomain, provided, rules and catalog.
# The chart sets `context` and `serviceAccount` itself.
settings: {}

# For `helm test`, which sends the policy a dry run.
test:
  # Where it is sent. It must be judged, so it is neither excluded nor the engine's own.
  namespace: default
  # Any image with sh and curl.
  image: quay.io/curl/curl:8.16.0
  imagePullSecrets: []

kubewarden:
  # The module's URI. The default is registry://<registry>/waitknot-admission:v<version>.
  module: ""
  # Where Kubewarden runs.
  namespace: kubewarden
  # An existing PolicyServer to use in place of waitknot's own. A server exits if it cannot pull one module, so a wrong
  # registry then stops every other policy on it.
  policyServer: ""
  # An existing ServiceAccount that the server runs as. Empty makes one, or with policyServer means policy-server.
  serviceAccount: ""
  # The audit scanner's ServiceAccount. Empty switches the policies' background audit off.
  auditServiceAccount: audit-scanner
  # After this long the API server allows the request. waitknot's own server evaluates for ten seconds more.
  timeoutSeconds: 10
  # waitknot's own PolicyServer. But for accountPullSecrets, these are the fields of its spec.
  server:
    # It should match Kubewarden's controller. The default is the image of the PolicyServer `default`, or where Helm
    # cannot look that up, ghcr.io/kubewarden/policy-server:v1.35.0.
    image: ""
    # For pulling that image, as [{name: ...}]. They are set on the ServiceAccount.
    accountPullSecrets: []
    # For pulling the module: a kubernetes.io/dockerconfigjson Secret in Kubewarden's namespace.
    imagePullSecret: ""
    # Registries without TLS, or whose certificate is not checked, as host[:port].
    insecureSources: []
    # The authorities of a registry's certificate, as {"host[:port]": [PEM, ...]}.
    sourceAuthorities: {}
    # The ConfigMaps that say which signatures the module must have, and which Sigstore to trust.
    verificationConfig: ""
    sigstoreTrustConfig: ""
    replicas: 1
    requests: {cpu: 100m, memory: 256Mi}
    limits: {}
    env: []
    annotations: {}
    securityContexts: {}
    priorityClassName: ""
    affinity: {}
    tolerations: []
    # Where Kubewarden runs on the host's network, these must differ from every other server's. Zero is the default.
    webhookPort: 0
    readinessProbePort: 0

gatekeeper:
  # The provider's image. The default is <registry>/waitknot:v<version>.
  image: ""
  imagePullSecrets: []
  # Where Gatekeeper runs.
  namespace: gatekeeper-system
  # The Secret, in the release's namespace, whose ca.crt signs Gatekeeper's certificate. The provider answers no other
  # client. Empty lets any pod ask it; replies then name no object outside the request's namespace.
  clientCaSecret: gatekeeper-webhook-server-cert
  # The provider's own certificate, for <name>.<namespace>.svc. By default the chart makes one and keeps it.
  tls:
    existingSecret: ""
    # The authority of existingSecret, as base64 of PEM.
    caBundle: ""
  # Must stay below the timeout of Gatekeeper's webhook, which is 3 by default. The provider allows a review that it
  # has not judged 200 ms before then.
  timeoutSeconds: 2
  # Set it where Gatekeeper runs with enableDeleteOperations, to judge deletes of Services and Namespaces as well.
  deletes: false
  # Runs once, to wait until Gatekeeper serves the constraints' kind. Empty leaves that Job out.
  kubectlImage: registry.k8s.io/kubectl:v1.34.1
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
