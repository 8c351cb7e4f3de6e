{{- if eq .Values.engine "gatekeeper" -}}
{{- $name := include "waitknot.name" . -}}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace -}}
{{- $caBundle := .Values.gatekeeper.tls.caBundle -}}
{{- if .Values.gatekeeper.tls.existingSecret -}}
  {{- $_ := required "set gatekeeper.tls.caBundle to the authority of gatekeeper.tls.existingSecret" $caBundle -}}
{{- else -}}
{{- /* An upgrade keeps the certificate, or Gatekeeper would distrust the pods until their volumes caught up. */ -}}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace (printf "%s-tls" $name)).data -}}
{{- if not $tls -}}
  {{- $authority := genCA (printf "%s-ca" $name) 3650 -}}
  {{- $server := genSignedCert $host nil (list $host) 3650 $authority -}}
  {{- $tls = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $server.Cert) "tls.key" (b64enc $server.Key) -}}
{{- end -}}
{{- $caBundle = get $tls "ca.crt" -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-tls
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
type: kubernetes.io/tls
data: {{- toYaml $tls | nindent 2 }}
{{- end }}
---
apiVersion: externaldata.gatekeeper.sh/v1beta1
kind: Provider
metadata:
  name: {{ $name }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
spec:
  url: https://{{ $host }}:8443/validate
  timeout: {{ .Values.gatekeeper.timeoutSeconds }}
  caBundle: {{ quote $caBundle }}
{{- end }}
