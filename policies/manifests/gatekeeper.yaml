# Rendered from policies/chart by `make generate`.
# Put your registry in place of localhost:5000.
# Create the TLS Secret waitknot-tls for waitknot.gatekeeper-system.svc, and put its authority, as base64 of
# PEM, in place of CA_BUNDLE.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: waitknot
  namespace: "gatekeeper-system"
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: waitknot
      app.kubernetes.io/instance: "waitknot"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: waitknot
  namespace: "gatekeeper-system"
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: waitknot
  namespace: "gatekeeper-system"
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
data:
  waitknot.yaml: |
    context:
      - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: "HelmRelease"}
      - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: "Kustomization"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "OCIRepository"}
      - {apiVersion: source.toolkit.fluxcd.io/v1, kind: "HelmChart"}
      - {apiVersion: fluxcd.controlplane.io/v1, kind: "ResourceSet"}
      - {apiVersion: apps/v1, kind: "Deployment"}
      - {apiVersion: apps/v1, kind: "StatefulSet"}
      - {apiVersion: apps/v1, kind: "DaemonSet"}
      - {apiVersion: batch/v1, kind: "Job"}
      - {apiVersion: v1, kind: "Service"}
      - {apiVersion: v1, kind: "ResourceQuota"}
      - {apiVersion: v1, kind: "LimitRange"}
      - {apiVersion: networking.k8s.io/v1, kind: "NetworkPolicy"}
      - {apiVersion: networking.k8s.io/v1, kind: "Ingress"}
      - {apiVersion: v1, kind: "PersistentVolumeClaim"}
      - {apiVersion: storage.k8s.io/v1, kind: "StorageClass"}
      - {apiVersion: policy/v1, kind: "PodDisruptionBudget"}
      - {apiVersion: autoscaling/v2, kind: "HorizontalPodAutoscaler"}
      - {apiVersion: v1, kind: "Node"}
      - {apiVersion: apiregistration.k8s.io/v1, kind: "APIService"}
      - {apiVersion: apiextensions.k8s.io/v1, kind: "CustomResourceDefinition"}
      - {apiVersion: v1, kind: "Namespace"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "MutatingWebhookConfiguration"}
      - {apiVersion: admissionregistration.k8s.io/v1, kind: "ValidatingWebhookConfiguration"}
      - {apiVersion: v1, kind: "ConfigMap"}
      - {apiVersion: v1, kind: "ServiceAccount"}
      - {apiVersion: scheduling.k8s.io/v1, kind: "PriorityClass"}
      - {apiVersion: node.k8s.io/v1, kind: "RuntimeClass"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: ["services", "resourcequotas", "limitranges", "persistentvolumeclaims", "nodes", "namespaces"]
    verbs: [list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]
    verbs: [list, watch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: ["customresourcedefinitions"]
    verbs: [list, watch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: ["apiservices"]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: ["deployments", "statefulsets", "daemonsets"]
    verbs: [list, watch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: ["jobs"]
    verbs: [list, watch]
  - apiGroups: ["fluxcd.controlplane.io"]
    resources: ["resourcesets"]
    verbs: [list, watch]
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    resources: ["helmreleases"]
    verbs: [list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: ["kustomizations"]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: ["networkpolicies", "ingresses"]
    verbs: [list, watch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [list, watch]
  - apiGroups: ["source.toolkit.fluxcd.io"]
    resources: ["ocirepositories", "helmcharts"]
    verbs: [list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: ["storageclasses"]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: ["configmaps", "serviceaccounts"]
    verbs: [get]
  - apiGroups: ["node.k8s.io"]
    resources: ["runtimeclasses"]
    verbs: [get]
  - apiGroups: ["scheduling.k8s.io"]
    resources: ["priorityclasses"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: waitknot}
subjects:
  - kind: ServiceAccount
    name: "waitknot"
    namespace: "gatekeeper-system"
---
apiVersion: v1
kind: Service
metadata:
  name: waitknot
  namespace: "gatekeeper-system"
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
  ports:
    - {name: https, port: 8443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: health}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: waitknot
  namespace: "gatekeeper-system"
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: waitknot
      app.kubernetes.io/instance: "waitknot"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: waitknot
        app.kubernetes.io/instance: "waitknot"
        app.kubernetes.io/version: "0.1.0"
      annotations:
        # The provider reads its settings once.
        checksum/settings: "3e3c5143e8d95bfb84e85279590442c19a7b40e3f9b98e45e68f3cd9c361e738"
    spec:
      serviceAccountName: waitknot
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: waitknot
              app.kubernetes.io/instance: "waitknot"
      containers:
        - name: provider
          image: "localhost:5000/waitknot:v0.1.0"
          args:
            - serve
            - --module=/usr/share/waitknot/waitknot-admission.wasm
            - --config=/etc/waitknot/settings/waitknot.yaml
            # Both IPv4 and IPv6, or the one that the pod has.
            - --listen=[::]:8443
            - --health-listen=[::]:8080
            # The reply that allows a slow review has to reach Gatekeeper before the Provider's timeout.
            - --deadline-ms=1800
            - --tls-cert=/etc/waitknot/tls/tls.crt
            - --tls-key=/etc/waitknot/tls/tls.key
            - --client-ca=/etc/waitknot/client/ca.crt
          ports:
            - {name: https, containerPort: 8443}
            - {name: health, containerPort: 8080}
          # The module is compiled first.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/waitknot/settings, readOnly: true}
            - {name: tls, mountPath: /etc/waitknot/tls, readOnly: true}
            - {name: client, mountPath: /etc/waitknot/client, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: waitknot}
        - name: tls
          secret: {secretName: "waitknot-tls"}
        - name: client
          secret:
            secretName: "gatekeeper-webhook-server-cert"
            # That Secret holds Gatekeeper's private keys too.
            items: [{key: ca.crt, path: ca.crt}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    description: Asks the waitknot provider whether a change would make an install wait forever
spec:
  crd:
    spec:
      names: {kind: Waitknot}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            provider:
              description: The name of the Provider.
              type: string
            level:
              description: Whether the constraint reports the module's denials or its warnings.
              type: string
              enum: [deny, warn]
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            version: v1
            rego: |
              # Hands each review to `waitknot serve`, which holds every rule.
              #
              # Parameters: `provider` names the Provider. `level` is `deny`, for what the policy refuses, or `warn`, for its
              # warnings. At level `deny`, nothing but an explicit refusal is a violation, so every failure allows.
              #
              # The key is the whole review and may hold a Secret. No message may be built from it, or from an error's text.
              package waitknot
              
              parameter(name, fallback) := object.get(input, ["parameters", name], fallback)
              
              level := parameter("level", "deny")
              
              violation contains {"msg": verdict.message} if {
              	level == "deny"
              	verdict.allowed == false
              	is_string(verdict.message)
              }
              
              violation contains {"msg": warning} if {
              	level == "warn"
              	some warning in verdict.warnings
              	is_string(warning)
              }
              
              # An audit has no operation, and would say this of every object in the cluster.
              violation contains {"msg": "waitknot: allowed without a check, because its provider did not answer"} if {
              	level == "warn"
              	input.review.operation != ""
              	is_sent
              	not verdict
              }
              
              verdict := value if {
              	is_sent
              	response := external_data({"provider": parameter("provider", "waitknot"), "keys": [json.marshal(input.review)]})
              	value := response.responses[0][1]
              	is_boolean(value.allowed)
              }
              
              # Constraints cannot match on an operation or on a Secret's type, and no other Secret should leave Gatekeeper.
              is_sent if not is_secret
              
              is_sent if {
              	input.review.operation == "CREATE"
              	input.review.object.type == "helm.sh/release.v1"
              }
              
              is_secret if {
              	input.review.kind.kind == "Secret"
              	object.get(input.review.kind, "group", "") == ""
              }
---
apiVersion: externaldata.gatekeeper.sh/v1beta1
kind: Provider
metadata:
  name: waitknot
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
spec:
  url: https://waitknot.gatekeeper-system.svc:8443/validate
  timeout: 2
  caBundle: "CA_BUNDLE"
