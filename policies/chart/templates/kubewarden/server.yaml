{{- /*
A policy server exits when one module cannot be pulled or refuses its settings, in monitor mode too. On a server of its
own, no fault of waitknot's takes another team's fail-closed policy down with it.
*/ -}}
{{- if and (eq .Values.engine "kubewarden") (not .Values.kubewarden.policyServer) -}}
{{- $kubewarden := .Values.kubewarden -}}
{{- $server := $kubewarden.server | default dict -}}
{{- $account := include "waitknot.policyServerAccount" . -}}
{{- $replicas := dig "replicas" 1 $server | int -}}
{{- /* The default server's image is of the controller's version, and from a registry that the nodes can reach. */ -}}
{{- $default := include "waitknot.storedPolicyServer" (list . "default") | fromJson -}}
{{- $image := coalesce $server.image $default.image "ghcr.io/kubewarden/policy-server:v1.35.0" -}}
{{- range $server.env -}}
  {{- if eq .name "KUBEWARDEN_POLICY_TIMEOUT" -}}
    {{- fail "kubewarden.server.env: the chart sets KUBEWARDEN_POLICY_TIMEOUT, from kubewarden.timeoutSeconds" -}}
  {{- end -}}
{{- end -}}
{{- if and $kubewarden.serviceAccount $server.accountPullSecrets -}}
  {{- fail "kubewarden.server.accountPullSecrets is for the ServiceAccount that the chart makes: leave kubewarden.serviceAccount empty" -}}
{{- end -}}

{{- if not $kubewarden.serviceAccount }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ quote $kubewarden.namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
{{- with $server.accountPullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
---
apiVersion: policies.kubewarden.io/v1
kind: PolicyServer
metadata:
  name: {{ include "waitknot.policyServer" . }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
spec:
  image: {{ quote $image }}
  replicas: {{ $replicas }}
  {{- if gt $replicas 1 }}
  maxUnavailable: 1
  {{- end }}
  serviceAccountName: {{ quote $account }}
  env:
    # Kubewarden denies a request whose evaluation times out. The API server must give up first, since it allows.
    - {name: KUBEWARDEN_POLICY_TIMEOUT, value: {{ add $kubewarden.timeoutSeconds 10 | quote }}}
    {{- with $server.env }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- range $key, $value := omit $server "image" "replicas" "env" "accountPullSecrets" }}
  {{- if $value }}
  {{- toYaml (dict $key $value) | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}
