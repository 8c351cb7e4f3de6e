report: helm/helm, "Helm lookup function not working for resources created in the same chart"
mechanism: >-
  A chart creates a CIDRClaim in a pre-install hook, waits for its allocation, and reads it with lookup. Helm
  renders every template before any hook runs, so a first install always gets the 0.0.0.0/24 fallback.
area: helm
runs:
  - args: [check, broken, --namespace, harbour-cluster]
    expect: error
    rule: self-lookup
    mentions: [CIDRClaim, harbour-pod-cidr]
  - args: [check, fixed/claims, --namespace, harbour-cluster]
    expect: clean
  - args: [check, fixed/cluster, --namespace, harbour-cluster]
    expect: clean
  - args: [check, fixed/claims, fixed/cluster, --namespace, harbour-cluster]
    expect: clean
  - args: [check, near-miss-password, --namespace, harbour-cluster]
    expect: clean
  - args: [check, near-miss-external, --namespace, harbour-cluster]
    expect: clean
  - args: [admit, release-secrets/broken.yaml, --context, cluster]
    expect: warned
    rule: self-lookup
    mentions: [CIDRClaim]
  - args: [admit, release-secrets/fixed.yaml, --context, cluster]
    expect: clean
