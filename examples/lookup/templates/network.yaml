{{- $claim := lookup "ipam.example.org/v1alpha1" "CIDRClaim" .Release.Namespace "pod-cidr" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: network
data:
  {{- if $claim }}
  podRange: {{ first $claim.status.ranges | quote }}
  {{- else }}
  podRange: "0.0.0.0/24"
  {{- end }}
