# One kind, so that the session is one exchange.
context:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}
