# The hook runs as an account that Helm creates after the pre-install hooks.
apiVersion: v1
kind: ServiceAccount
metadata: {name: migrate}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: {{ .Values.hook }}
spec:
  template:
    spec:
      serviceAccountName: migrate
      restartPolicy: Never
      containers: [{name: migrate, image: migrate}]
