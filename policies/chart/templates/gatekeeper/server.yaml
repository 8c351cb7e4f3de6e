{{- if eq .Values.engine "gatekeeper" -}}
{{- $name := include "waitknot.name" . -}}
{{- $gatekeeper := .Values.gatekeeper -}}
{{- $settings := include "waitknot.settings" . | trim -}}
{{- $image := $gatekeeper.image -}}
{{- if not $image }}{{ $image = include "waitknot.reference" (list . "waitknot" "gatekeeper.image") }}{{ end -}}
{{- if and (eq $gatekeeper.clientCaSecret "gatekeeper-webhook-server-cert") (ne .Release.Namespace $gatekeeper.namespace) -}}
  {{- fail (printf "install with --namespace %s, or change gatekeeper.clientCaSecret: elsewhere the pods would wait forever for Gatekeeper's Secret" $gatekeeper.namespace) -}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
data:
  waitknot.yaml: | {{- $settings | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
spec:
  selector: {{- include "waitknot.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 8443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: health}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
spec:
  replicas: {{ $gatekeeper.replicas }}
  selector:
    matchLabels: {{- include "waitknot.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "waitknot.labels" . | nindent 8 }}
      annotations:
        # The provider reads its settings once.
        checksum/settings: {{ sha256sum $settings | quote }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "waitknot.pod" . | trim | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "waitknot.selector" . | nindent 14 }}
      containers:
        - name: provider
          image: {{ quote $image }}
          args:
            - serve
            - --module=/usr/share/waitknot/waitknot-admission.wasm
            - --config=/etc/waitknot/settings/waitknot.yaml
            # Both IPv4 and IPv6, or the one that the pod has.
            - --listen=[::]:8443
            - --health-listen=[::]:8080
            # The reply that allows a slow review has to reach Gatekeeper before the Provider's timeout.
            - --deadline-ms={{ sub (mul $gatekeeper.timeoutSeconds 1000) 200 }}
            - --tls-cert=/etc/waitknot/tls/tls.crt
            - --tls-key=/etc/waitknot/tls/tls.key
            {{- if $gatekeeper.clientCaSecret }}
            - --client-ca=/etc/waitknot/client/ca.crt
            {{- end }}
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
          resources: {{- toYaml $gatekeeper.resources | nindent 12 }}
          {{- include "waitknot.container" . | nindent 10 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/waitknot/settings, readOnly: true}
            - {name: tls, mountPath: /etc/waitknot/tls, readOnly: true}
            {{- if $gatekeeper.clientCaSecret }}
            - {name: client, mountPath: /etc/waitknot/client, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        - name: tls
          secret: {secretName: {{ $gatekeeper.tls.existingSecret | default (printf "%s-tls" $name) | quote }}}
        {{- with $gatekeeper.clientCaSecret }}
        - name: client
          secret:
            secretName: {{ quote . }}
            # That Secret holds Gatekeeper's private keys too.
            items: [{key: ca.crt, path: ca.crt}]
        {{- end }}
{{- if gt (int $gatekeeper.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "waitknot.selector" . | nindent 6 }}
{{- end }}
{{- end }}
