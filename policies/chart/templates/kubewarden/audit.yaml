{{- if and (eq .Values.engine "kubewarden") .Values.kubewarden.auditServiceAccount -}}
{{- $name := printf "%s-audit" (include "waitknot.name" .) -}}
{{- $audited := list -}}
{{- range include "waitknot.kinds" . | fromJsonArray -}}
  {{- if and .policy (ne .policy "helm") (has "CREATE" .judged) }}{{ $audited = append $audited . }}{{ end -}}
{{- end -}}
{{- if $audited -}}
# The audit scanner comes with the `view` role, which leaves out webhook configurations and most custom resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
rules:
  {{- include "waitknot.grant" (list $audited "list") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ quote .Values.kubewarden.auditServiceAccount }}
    namespace: {{ quote .Values.kubewarden.namespace }}
{{- end }}
{{- end }}
