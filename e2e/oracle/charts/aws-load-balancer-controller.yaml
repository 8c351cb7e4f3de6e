# Stands for the load balancer controller's chart. Its pod hands each review on to a server on the node.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: load-balancer}
webhooks:
  - name: mservice.elbv2.k8s.aws
    clientConfig:
      service: {name: webhook, namespace: default}
      caBundle: {{ .Values.caBundle }}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]
    objectSelector:
      matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [aws-load-balancer-controller]}]
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: v1
kind: Service
metadata:
  name: webhook
  labels: {app.kubernetes.io/name: aws-load-balancer-controller}
spec:
  selector: {app: load-balancer}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: load-balancer
spec:
  selector:
    matchLabels: {app: load-balancer}
  template:
    metadata:
      labels: {app: load-balancer}
    spec:
      containers:
        - name: load-balancer
          image: aws-load-balancer-controller
          command: [sh, -c, busybox nc -ll -p 9443 -e /tools/busybox nc 10.0.0.1 9443]
          readinessProbe:
            exec:
              command: [nc, -z, 10.0.0.1, "9443"]
