# Two releases of one layer, which Flux installs at the same time.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: load-balancer, namespace: network}
spec:
  interval: 10m
  chart:
    spec:
      chart: aws-load-balancer-controller
      sourceRef: {kind: HelmRepository, name: eks}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: external-dns, namespace: network}
spec:
  interval: 10m
  chart:
    spec:
      chart: external-dns
      sourceRef: {kind: HelmRepository, name: external-dns}
