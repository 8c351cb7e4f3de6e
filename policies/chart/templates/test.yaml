{{- /* `helm test` asks to create an object with a knot, as a dry run, and expects the policy's finding in the answer. */ -}}
{{- $name := printf "%s-test" (include "waitknot.name" .) -}}
{{- $test := .Values.test | default dict -}}
{{- $namespace := $test.namespace | default "default" -}}
{{- $rules := .Values.settings.rules | default dict -}}
{{- $probes := list
  (dict "policy" "workloads" "rule" "drain-block" "kind" "PodDisruptionBudget" "spec" (dict "maxUnavailable" 0 "selector" (dict "matchLabels" (dict "app" $name))))
  (dict "policy" "flux" "rule" "wait-cycle" "kind" "HelmRelease" "spec" (dict "interval" "1h" "dependsOn" (list (dict "name" $name)) "chartRef" (dict "kind" "OCIRepository" "name" $name)))
-}}
{{- $probe := dict -}}
{{- range reverse $probes -}}
  {{- if and (get $.Values.policies .policy) (not (has (get $rules .rule | toString) (list "off" "false" "note"))) }}{{ $probe = . }}{{ end -}}
{{- end -}}
{{- range $kind := include "waitknot.kinds" . | fromJsonArray }}
{{- if eq $kind.kind ($probe.kind | default "") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  {{- include "waitknot.testHook" $ | nindent 2 }}
---
# A dry run takes the same permission as the real thing. Helm deletes this when the test has ended.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  {{- include "waitknot.testHook" $ | nindent 2 }}
rules:
  {{- include "waitknot.grant" (list (list $kind) "create") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  {{- include "waitknot.testHook" $ | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: "1"
    # It stays, for `helm test --logs`.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  serviceAccountName: {{ $name }}
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
  {{- with $test.imagePullSecrets }}
  imagePullSecrets: {{ toJson . }}
  {{- end }}
  containers:
    - name: ask
      image: {{ $test.image | default "quay.io/curl/curl:8.16.0" | quote }}
      command: [sh, -c, {{ $.Files.Get "ask.sh" | quote }}]
      env:
        - {name: RESOURCES, value: {{ printf "/apis/%s/namespaces/%s/%s" $kind.apiVersion $namespace $kind.resource | quote }}}
        - {name: OBJECT, value: {{ dict "apiVersion" $kind.apiVersion "kind" $kind.kind "metadata" (dict "name" $name) "spec" $probe.spec | toJson | quote }}}
        - {name: RULE, value: {{ $probe.rule }}}
        - {name: SECONDS_TO_WAIT, value: "240"}
      resources:
        requests: {cpu: 10m, memory: 16Mi}
        limits: {memory: 64Mi}
      {{- include "waitknot.container" $ | nindent 6 }}
{{- end }}
{{- end }}
