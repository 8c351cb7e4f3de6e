# Runs the real CoreDNS, behind the Service that the test has made.
apiVersion: v1
kind: ServiceAccount
metadata: {name: coredns}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: coredns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    .:5353 {
      kubernetes cluster.local
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
spec:
  selector:
    matchLabels: {app: coredns}
  template:
    metadata:
      labels: {app: coredns}
    spec:
      serviceAccountName: coredns
      volumes: [{name: settings, configMap: {name: coredns}}]
      containers:
        - name: coredns
          image: coredns
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: settings, mountPath: /etc/coredns}]
          readinessProbe: {tcpSocket: {port: 5353}}
