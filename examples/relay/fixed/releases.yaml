# The add-ons of a new tenant cluster, installed from a management cluster through its kubeconfig.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cilium, namespace: tenant}
spec:
  interval: 10m
  kubeConfig: {secretRef: {name: kubeconfig}}
  targetNamespace: kube-system
  chart:
    spec: {chart: cilium, sourceRef: {kind: HelmRepository, name: cilium}}
  values:
    hubble:
      relay:
        enabled: true
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: metrics-server, namespace: tenant}
spec:
  interval: 10m
  kubeConfig: {secretRef: {name: kubeconfig}}
  targetNamespace: kube-system
  dependsOn:
    - name: cilium
  chart:
    spec: {chart: metrics-server, sourceRef: {kind: HelmRepository, name: metrics-server}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: coredns, namespace: tenant}
spec:
  interval: 10m
  kubeConfig: {secretRef: {name: kubeconfig}}
  targetNamespace: kube-system
  # Its pods stay pending until Cilium's agents run, so it needs no dependsOn.
  install: {remediation: {retries: -1}}
  chart:
    spec: {chart: coredns, sourceRef: {kind: HelmRepository, name: coredns}}
