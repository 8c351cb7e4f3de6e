# Any chart with a Service.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Chart.Name }}
spec:
  ports: [{port: 80}]
