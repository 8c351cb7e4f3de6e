{{- if eq .Values.engine "kubewarden" -}}
{{- $kubewarden := .Values.kubewarden -}}
{{- $module := $kubewarden.module -}}
{{- if not $module -}}
  {{- $module = printf "registry://%s" (include "waitknot.reference" (list . "waitknot-admission" "kubewarden.module")) -}}
{{- end -}}

{{- include "waitknot.checkKubewarden" . -}}

{{- /* A server that evaluates for longer than the API server waits is left to. Its clock ticks once a second. */ -}}
{{- $outlastsWebhook := not $kubewarden.policyServer -}}
{{- with $kubewarden.policyServer -}}
  {{- range (include "waitknot.storedPolicyServer" (list $ .) | fromJson).env -}}
    {{- if eq .name "KUBEWARDEN_POLICY_TIMEOUT" -}}
      {{- $outlastsWebhook = ge (int .value) (add $kubewarden.timeoutSeconds 2 | int) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* One policy to an ecosystem, since one kind that is not served fails the audit of its whole policy. */ -}}
{{- $enforced := ternary (.Values.enforcedNamespaces | default list) list (eq .Values.mode "monitor") -}}
{{- range $policy, $isOn := .Values.policies }}
{{- range $mode := ternary (list $.Values.mode) (list "monitor" "enforce") (or (empty $enforced) (eq $policy "webhooks")) }}
{{- if $isOn }}
{{- $isEarly := ne $mode $.Values.mode }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  # Kubewarden refuses to turn a protecting policy into a monitoring one, so each mode has a name of its own.
  name: {{ include "waitknot.name" $ }}-{{ $policy }}-{{ $mode }}
  labels: {{- include "waitknot.labels" $ | nindent 4 }}
  annotations:
    io.kubewarden.policy.category: Reliability
    io.kubewarden.policy.severity: high
spec:
  module: {{ quote $module }}
  policyServer: {{ include "waitknot.policyServer" $ | quote }}
  mode: {{ ternary "protect" "monitor" (eq $mode "enforce") }}
  mutating: false
  failurePolicy: Ignore
  timeoutSeconds: {{ $kubewarden.timeoutSeconds }}
  {{- if not $outlastsWebhook }}
  # The most that Kubewarden allows a policy. The server's own default is two seconds.
  timeoutEvalSeconds: {{ $kubewarden.timeoutSeconds }}
  {{- end }}
  backgroundAudit: {{ and (not $isEarly) (ne $policy "helm") (not (empty $kubewarden.auditServiceAccount)) }}
  rules:
    {{- range include "waitknot.kinds" $ | fromJsonArray }}
    {{- if eq .policy $policy }}
    - apiGroups: [{{ quote .group }}]
      apiVersions: [{{ .version }}]
      resources: [{{ .resource }}]
      operations: [{{ join ", " .judged }}]
    {{- end }}
    {{- end }}
  {{- if eq $policy "helm" }}
  objectSelector:
    matchLabels: {owner: helm}
  {{- else if eq $policy "webhooks" }}
  # The audit scanner ignores conditions.
  matchConditions:
    - {name: audits-only, expression: "false"}
  {{- end }}
  {{- if or $isEarly $.Values.excludedNamespaces }}
  namespaceSelector:
    matchExpressions:
      {{- with $.Values.excludedNamespaces }}
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson . }}}
      {{- end }}
      {{- if $isEarly }}
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson $enforced }}}
      {{- end }}
  {{- end }}
  contextAwareResources:
    {{- range include "waitknot.kinds" $ | fromJsonArray }}
    {{- if .read }}
    - {apiVersion: {{ .apiVersion }}, kind: {{ quote .kind }}}
    {{- end }}
    {{- end }}
  settings:
    serviceAccount: {{ printf "%s/%s" $kubewarden.namespace (include "waitknot.policyServerAccount" $) | quote }}
    {{- include "waitknot.settings" $ | trim | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
