apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cidrclaims.ipam.example.org}
spec:
  group: ipam.example.org
  scope: Namespaced
  names: {kind: CIDRClaim, plural: cidrclaims}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
