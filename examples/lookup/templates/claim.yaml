apiVersion: ipam.example.org/v1alpha1
kind: CIDRClaim
metadata:
  name: pod-cidr
  annotations:
    helm.sh/hook: pre-install
spec:
  prefixLength: 20
