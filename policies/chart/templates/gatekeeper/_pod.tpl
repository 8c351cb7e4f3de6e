{{- define "waitknot.pod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- range $key, $value := pick .Values.gatekeeper "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end -}}
