{{/* The PolicyServer that evaluates the policies. */}}
{{- define "waitknot.policyServer" -}}
{{- .Values.kubewarden.policyServer | default (include "waitknot.name" .) -}}
{{- end -}}

{{/* The ServiceAccount that it runs as. Kubewarden's own chart calls its one policy-server. */}}
{{- define "waitknot.policyServerAccount" -}}
{{- $usual := ternary (include "waitknot.name" .) "policy-server" (empty .Values.kubewarden.policyServer) -}}
{{- .Values.kubewarden.serviceAccount | default $usual -}}
{{- end -}}

{{/* (root, name): the spec of a PolicyServer in the cluster, as JSON. Empty if there is none, or no cluster to ask. */}}
{{- define "waitknot.storedPolicyServer" -}}
{{- $stored := dict -}}
{{- if (index . 0).Capabilities.APIVersions.Has "policies.kubewarden.io/v1/PolicyServer" -}}
  {{- $stored = lookup "policies.kubewarden.io/v1" "PolicyServer" "" (index . 1) -}}
{{- end -}}
{{- toJson ($stored.spec | default dict) -}}
{{- end -}}

{{/* Stops an install that the cluster would accept, and that would then judge nothing. */}}
{{- define "waitknot.checkKubewarden" -}}
{{- $kubewarden := .Values.kubewarden -}}
{{- $server := include "waitknot.policyServer" . -}}
{{- $account := include "waitknot.policyServerAccount" . -}}

{{- if $kubewarden.policyServer -}}
  {{- range $key, $value := omit ($kubewarden.server | default dict) "replicas" "requests" -}}
    {{- if $value -}}
      {{- fail (printf "kubewarden.server.%s is for waitknot's own server: set it on PolicyServer %s, or leave kubewarden.policyServer empty" $key $server) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- with include "waitknot.storedPolicyServer" (list . ($kubewarden.policyServer | default "default")) | fromJson -}}
  {{- $itsAccount := .serviceAccountName | default "default" -}}
  {{- /* With the wrong account, the module would be told that it may list, and the server would hang on trying. */ -}}
  {{- if and $kubewarden.policyServer (ne $itsAccount $account) -}}
    {{- fail (printf "set kubewarden.serviceAccount=%s: PolicyServer %s runs as that" $itsAccount $server) -}}
  {{- end -}}
  {{- if not (lookup "v1" "ServiceAccount" $kubewarden.namespace $itsAccount) -}}
    {{- fail (printf "set kubewarden.namespace to where Kubewarden runs: %s has no ServiceAccount %s" $kubewarden.namespace $itsAccount) -}}
  {{- end -}}
  {{- if and $kubewarden.serviceAccount (not (lookup "v1" "ServiceAccount" $kubewarden.namespace $account)) -}}
    {{- fail (printf "kubewarden.serviceAccount: %s has no ServiceAccount %s; leave it empty to have one made" $kubewarden.namespace $account) -}}
  {{- end -}}
{{- end -}}

{{- /* Kubewarden would refuse the policies halfway through the upgrade, when their RBAC had moved already. */ -}}
{{- if .Capabilities.APIVersions.Has "policies.kubewarden.io/v1/ClusterAdmissionPolicy" -}}
  {{- range (lookup "policies.kubewarden.io/v1" "ClusterAdmissionPolicy" "" "").items -}}
    {{- $labels := .metadata.labels | default dict -}}
    {{- $isOurs := and (eq (get $labels "app.kubernetes.io/name") "waitknot") (eq (get $labels "app.kubernetes.io/instance") $.Release.Name) -}}
    {{- if and $isOurs (ne .spec.policyServer $server) -}}
      {{- $stay := ternary `""` .spec.policyServer (eq .spec.policyServer (include "waitknot.name" $)) -}}
      {{- fail (printf (join "\n" (list
        "waitknot's policies are on PolicyServer %[1]s, and Kubewarden lets no policy move. To move them to %[2]s:"
        "1. Give %[2]s what %[1]s needs to pull and verify the module. For waitknot's own server, that is"
        "   kubewarden.server.imagePullSecret, insecureSources, sourceAuthorities and verificationConfig."
        "2. kubectl delete clusteradmissionpolicies --selector app.kubernetes.io/name=waitknot,app.kubernetes.io/instance=%[3]s"
        "3. Upgrade again."
        "To stay, set kubewarden.policyServer=%[4]s."
      )) .spec.policyServer $server $.Release.Name $stay) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}
