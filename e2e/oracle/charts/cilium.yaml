# Stands for Cilium's chart. Hubble Relay is ready once it can resolve its peer's Service.
apiVersion: v1
kind: Service
metadata: {name: hubble-peer}
spec:
  ports: [{port: 80}]
{{- if .Values.hubble.relay.enabled }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hubble-relay
spec:
  selector:
    matchLabels: {app: hubble-relay}
  template:
    metadata:
      labels: {app: hubble-relay}
    spec:
      containers:
        - name: hubble-relay
          image: hubble-relay
          readinessProbe:
            exec:
              command: [sh, -c, getent hosts hubble-peer.kube-system.svc.cluster.local.]
{{- end }}
