{{- if eq .Values.engine "kubewarden" -}}
{{- $kubewarden := .Values.kubewarden -}}
{{- $module := $kubewarden.module -}}
{{- if not $module -}}
  {{- $module = printf "registry://%s" (include "waitknot.reference" (list . "waitknot-admission" "kubewarden.module")) -}}
{{- end -}}

{{- /* With the wrong account, the module would be told that it may list, and the server would hang on trying. */ -}}
{{- if .Capabilities.APIVersions.Has "policies.kubewarden.io/v1/PolicyServer" -}}
{{- with lookup "policies.kubewarden.io/v1" "PolicyServer" "" $kubewarden.policyServer -}}
  {{- $account := .spec.serviceAccountName | default "default" -}}
  {{- if ne $account $kubewarden.serviceAccount -}}
    {{- fail (printf "set kubewarden.serviceAccount=%s: PolicyServer %s runs as that" $account .metadata.name) -}}
  {{- end -}}
  {{- if not (lookup "v1" "ServiceAccount" $kubewarden.namespace $account) -}}
    {{- fail (printf "set kubewarden.namespace to where Kubewarden runs: %s has no ServiceAccount %s" $kubewarden.namespace $account) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- /* One policy to an ecosystem, since one kind that is not served fails the audit of its whole policy. */ -}}
{{- range $policy, $isOn := .Values.policies }}
{{- if $isOn }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  # Kubewarden refuses to turn a protecting policy into a monitoring one, so each mode has a name of its own.
  name: {{ include "waitknot.name" $ }}-{{ $policy }}-{{ $.Values.mode }}
  labels: {{- include "waitknot.labels" $ | nindent 4 }}
  annotations:
    io.kubewarden.policy.category: Reliability
    io.kubewarden.policy.severity: high
spec:
  module: {{ quote $module }}
  policyServer: {{ quote $kubewarden.policyServer }}
  mode: {{ ternary "protect" "monitor" (eq $.Values.mode "enforce") }}
  mutating: false
  failurePolicy: Ignore
  timeoutSeconds: {{ $kubewarden.timeoutSeconds }}
  timeoutEvalSeconds: {{ $kubewarden.timeoutSeconds }}
  backgroundAudit: {{ and (ne $policy "helm") (not (empty $kubewarden.auditServiceAccount)) }}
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
  {{- with $.Values.excludedNamespaces }}
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson . }}}
  {{- end }}
  contextAwareResources: {{- include "waitknot.context" $ | trim | nindent 4 }}
  settings:
    serviceAccount: {{ printf "%s/%s" $kubewarden.namespace $kubewarden.serviceAccount | quote }}
    {{- include "waitknot.settings" $ | trim | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
