{{- define "waitknot.name" -}}
{{- ternary .Release.Name (printf "%s-waitknot" .Release.Name) (contains "waitknot" .Release.Name) | trunc 32 | trimSuffix "-" -}}
{{- end -}}

{{- define "waitknot.selector" -}}
app.kubernetes.io/name: waitknot
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "waitknot.labels" -}}
{{ include "waitknot.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{/* (root, artifact, the value that overrides it): the artifact's reference in the registry. */}}
{{- define "waitknot.reference" -}}
{{- $root := index . 0 -}}
{{- $registry := required (printf "set registry to where waitknot was pushed, or set %s" (index . 2)) $root.Values.registry -}}
{{- printf "%s/%s:v%s" (trimSuffix "/" $registry) (index . 1) $root.Chart.AppVersion -}}
{{- end -}}

{{/* kinds.yaml as these values change it, with each kind's group and version. */}}
{{- define "waitknot.kinds" -}}
{{- $kinds := .Files.Get "kinds.yaml" | fromYamlArray -}}
{{- range .Values.customResources -}}
  {{- $kinds = append $kinds (merge (dict "read" "list" "isCustom" true) .) -}}
{{- end -}}
{{- $unused := deepCopy .Values.apiVersions -}}
{{- range $kind := $kinds -}}
  {{- $apiVersion := get $unused $kind.kind | default $kind.apiVersion -}}
  {{- if ne (dir $apiVersion) (dir $kind.apiVersion) -}}
    {{- fail (printf "apiVersions.%s: %s is not another version of %s" $kind.kind $apiVersion $kind.apiVersion) -}}
  {{- end -}}
  {{- $_ := unset $unused $kind.kind -}}
  {{- $_ = set $kind "apiVersion" $apiVersion -}}
  {{- $_ = set $kind "group" (dir $apiVersion | trimPrefix ".") -}}
  {{- $_ = set $kind "version" (base $apiVersion) -}}
  {{- if and (eq $kind.kind "Secret") (not $.Values.readSecrets) -}}
    {{- $_ = unset $kind "read" -}}
  {{- end -}}
  {{- if not (get $.Values.policies ($kind.policy | default "")) -}}
    {{- $_ = set $kind "policy" "" -}}
  {{- end -}}
{{- end -}}
{{- range $kind, $_ := $unused -}}
  {{- fail (printf "apiVersions.%s: waitknot neither reads nor judges that kind" $kind) -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end -}}

{{/* What the module refuses, and values.schema.json cannot express. A server with such settings never starts. */}}
{{- define "waitknot.checkSettings" -}}
{{- range $key := list "context" "serviceAccount" -}}
  {{- if hasKey $ $key -}}
    {{- fail (printf "settings.%s: the chart sets it, to match the access that it grants" $key) -}}
  {{- end -}}
{{- end -}}
{{- range $entry := .catalog -}}
  {{- $components := list -}}
  {{- range $entry.components }}{{ $components = append $components (.name | default "") }}{{ end -}}
  {{- range $entry.webhooks -}}
    {{- if not (has .backend $components) -}}
      {{- fail (printf "settings.catalog: %s: the backend `%s` of a webhook is none of its components" $entry.name .backend) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- /* JSON readers stop at 128 levels, some of which the request's envelope takes. */ -}}
{{- if contains (printf "\n%s" (repeat 100 "  ")) (toPrettyJson .) -}}
  {{- fail "settings: they are nested 100 levels deep or more" -}}
{{- end -}}
{{- end -}}

{{/* The module's settings. It knows the plurals of its own kinds, and is told those of custom resources. */}}
{{- define "waitknot.settings" -}}
{{- include "waitknot.checkSettings" .Values.settings -}}
{{- with .Values.settings }}
{{ toYaml . }}
{{- end }}
context:
{{- range include "waitknot.kinds" . | fromJsonArray }}
{{- if .read }}
  - {apiVersion: {{ .apiVersion }}, kind: {{ quote .kind }}{{ if .isCustom }}, resource: {{ quote .resource }}{{ end }}}
{{- end }}
{{- end }}
{{- end -}}

{{/* (kinds, verbs): RBAC rules, one to an API group. */}}
{{- define "waitknot.grant" -}}
{{- $groups := dict -}}
{{- range index . 0 -}}
  {{- $_ := set $groups .group (append (get $groups .group | default list) .resource) -}}
{{- end -}}
{{- range $group, $resources := $groups }}
  - apiGroups: [{{ quote $group }}]
    resources: {{ toJson $resources | replace "," ", " }}
    verbs: [{{ index $ 1 }}]
{{- end -}}
{{- end -}}

{{- define "waitknot.container" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "waitknot.testHook" -}}
annotations:
  helm.sh/hook: test
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end -}}
