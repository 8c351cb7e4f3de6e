{{- $name := include "waitknot.name" . -}}
{{- $isKubewarden := eq .Values.engine "kubewarden" -}}
{{- $read := dict "list" list "get" list -}}
{{- range include "waitknot.kinds" . | fromJsonArray -}}
  {{- if .read }}{{ $_ := set $read .read (append (get $read .read) .) }}{{ end -}}
{{- end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
rules:
  {{- include "waitknot.grant" (list $read.list "list, watch") }}
  {{- include "waitknot.grant" (list $read.get "get") }}
  {{- if $isKubewarden }}
  # Kubewarden hangs on a list that is forbidden, so the module asks first.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ ternary (include "waitknot.policyServerAccount" .) $name $isKubewarden | quote }}
    namespace: {{ ternary .Values.kubewarden.namespace .Release.Namespace $isKubewarden | quote }}
