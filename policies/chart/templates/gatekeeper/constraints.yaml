{{- if eq .Values.engine "gatekeeper" -}}
{{- $name := include "waitknot.name" . -}}

{{- /* Helm's records get constraints of their own, because a label selector holds for all of a constraint's kinds. */ -}}
{{- $groups := dict "objects" dict "helm" dict -}}
{{- range include "waitknot.kinds" . | fromJsonArray -}}
  {{- /* Gatekeeper caches each key for minutes, and a key is a whole object: CRDs are too large for that. */ -}}
  {{- if and .policy (ne .kind "CustomResourceDefinition") (or (has "CREATE" .judged) $.Values.gatekeeper.deletes) -}}
    {{- $kinds := get $groups (ternary "helm" "objects" (eq .policy "helm")) -}}
    {{- $_ := set $kinds .group (append (get $kinds .group | default list) .kind) -}}
  {{- end -}}
{{- end -}}

{{- $enforced := ternary (.Values.enforcedNamespaces | default list) list (eq .Values.mode "monitor") -}}

{{- range $subject, $all := $groups }}
{{- range $suffix := list "deny" "warn" "enforced" }}
{{- $isEarly := eq $suffix "enforced" }}
{{- $level := ternary "deny" $suffix $isEarly }}
{{- $action := ternary $level "warn" (or $isEarly (eq $.Values.mode "enforce")) }}
{{- $kinds := ternary dict $all (and $isEarly (empty $enforced)) }}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: {{ $name }}{{ if eq $subject "helm" }}-helm{{ end }}-{{ $suffix }}
  labels: {{- include "waitknot.labels" $ | nindent 4 }}
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  {{- if or $isEarly (eq $subject "helm") }}
  # No audit: {{ ternary "the other constraints report the same" "a record is judged as it is created" $isEarly }}.
  enforcementAction: scoped
  scopedEnforcementActions:
    - {action: {{ $action }}, enforcementPoints: [{name: validation.gatekeeper.sh}]}
  {{- else }}
  enforcementAction: {{ $action }}
  {{- end }}
  parameters: {provider: {{ $name }}, level: {{ $level }}}
  match:
    kinds:
      {{- range $group, $names := $kinds }}
      - {apiGroups: [{{ quote $group }}], kinds: [{{ join ", " $names }}]}
      {{- else }}
      # Helm never deletes a hook that is switched off, and an empty list would match every kind.
      - {apiGroups: [waitknot.dev], kinds: [Nothing]}
      {{- end }}
    {{- if eq $subject "helm" }}
    labelSelector:
      matchLabels: {owner: helm}
    {{- end }}
    {{- if and $isEarly $enforced }}
    scope: Namespaced
    namespaces: {{ toJson $enforced }}
    {{- end }}
    {{- with $.Values.excludedNamespaces }}
    excludedNamespaces: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
