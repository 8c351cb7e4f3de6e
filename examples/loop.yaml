# A release that waits for itself. Send it as a dry run, to see whether the policy denies.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: loop
spec:
  interval: 1h
  dependsOn:
    - name: loop
  chartRef: {kind: OCIRepository, name: loop}
