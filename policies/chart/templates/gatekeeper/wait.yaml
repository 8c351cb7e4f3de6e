{{- /* Left out once the kind is served, so that a change of mode never depends on a pod that can start. */ -}}
{{- $isServed := .Capabilities.APIVersions.Has "constraints.gatekeeper.sh/v1beta1/Waitknot" -}}
{{- if and (eq .Values.engine "gatekeeper") .Values.gatekeeper.kubectlImage (not $isServed) -}}
{{- $name := include "waitknot.name" . -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-wait
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "waitknot.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  activeDeadlineSeconds: 240
  template:
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: OnFailure
      {{- include "waitknot.pod" . | trim | nindent 6 }}
      containers:
        - name: kubectl
          image: {{ quote .Values.gatekeeper.kubectlImage }}
          # It fails, and is restarted, while the CRD is not there at all.
          args:
            - wait
            - --for=condition=Established
            - --timeout=60s
            - customresourcedefinitions
            - --field-selector=metadata.name=waitknot.constraints.gatekeeper.sh
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          {{- include "waitknot.container" . | nindent 10 }}
{{- end }}
