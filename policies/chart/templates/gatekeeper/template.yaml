{{- if eq .Values.engine "gatekeeper" -}}
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: waitknot
  labels: {{- include "waitknot.labels" . | nindent 4 }}
  annotations:
    description: Asks the waitknot provider whether a change would make an install wait forever
spec:
  crd:
    spec:
      names: {kind: Waitknot}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            provider:
              description: The name of the Provider.
              type: string
            level:
              description: Whether the constraint reports the module's denials or its warnings.
              type: string
              enum: [deny, warn]
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            version: v1
            rego: | {{- .Files.Get "shim.rego" | trim | nindent 14 }}
{{- end }}
