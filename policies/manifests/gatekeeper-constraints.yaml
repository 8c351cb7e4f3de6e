# Rendered from policies/chart by `make generate`.
# Apply it once Gatekeeper has taken in the template of gatekeeper.yaml.
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: waitknot-helm-deny
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  # No audit: a record is judged as it is created.
  enforcementAction: scoped
  scopedEnforcementActions:
    - {action: warn, enforcementPoints: [{name: validation.gatekeeper.sh}]}
  parameters: {provider: waitknot, level: deny}
  match:
    kinds:
      - {apiGroups: [""], kinds: [Secret]}
    labelSelector:
      matchLabels: {owner: helm}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: waitknot-helm-warn
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  # No audit: a record is judged as it is created.
  enforcementAction: scoped
  scopedEnforcementActions:
    - {action: warn, enforcementPoints: [{name: validation.gatekeeper.sh}]}
  parameters: {provider: waitknot, level: warn}
  match:
    kinds:
      - {apiGroups: [""], kinds: [Secret]}
    labelSelector:
      matchLabels: {owner: helm}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: waitknot-helm-enforced
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  # No audit: the other constraints report the same.
  enforcementAction: scoped
  scopedEnforcementActions:
    - {action: deny, enforcementPoints: [{name: validation.gatekeeper.sh}]}
  parameters: {provider: waitknot, level: deny}
  match:
    kinds:
      # Helm never deletes a hook that is switched off, and an empty list would match every kind.
      - {apiGroups: [waitknot.dev], kinds: [Nothing]}
    labelSelector:
      matchLabels: {owner: helm}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: waitknot-deny
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  enforcementAction: warn
  parameters: {provider: waitknot, level: deny}
  match:
    kinds:
      - {apiGroups: ["admissionregistration.k8s.io"], kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]}
      - {apiGroups: ["apiregistration.k8s.io"], kinds: [APIService]}
      - {apiGroups: ["apps"], kinds: [Deployment, StatefulSet, DaemonSet]}
      - {apiGroups: ["batch"], kinds: [Job, CronJob]}
      - {apiGroups: ["helm.toolkit.fluxcd.io"], kinds: [HelmRelease]}
      - {apiGroups: ["kustomize.toolkit.fluxcd.io"], kinds: [Kustomization]}
      - {apiGroups: ["policy"], kinds: [PodDisruptionBudget]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: waitknot-warn
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  enforcementAction: warn
  parameters: {provider: waitknot, level: warn}
  match:
    kinds:
      - {apiGroups: ["admissionregistration.k8s.io"], kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]}
      - {apiGroups: ["apiregistration.k8s.io"], kinds: [APIService]}
      - {apiGroups: ["apps"], kinds: [Deployment, StatefulSet, DaemonSet]}
      - {apiGroups: ["batch"], kinds: [Job, CronJob]}
      - {apiGroups: ["helm.toolkit.fluxcd.io"], kinds: [HelmRelease]}
      - {apiGroups: ["kustomize.toolkit.fluxcd.io"], kinds: [Kustomization]}
      - {apiGroups: ["policy"], kinds: [PodDisruptionBudget]}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Waitknot
metadata:
  name: waitknot-enforced
  labels:
    app.kubernetes.io/name: waitknot
    app.kubernetes.io/instance: "waitknot"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # This kind is served only once Gatekeeper has seen the template. Deleting the template deletes the constraints.
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-weight: "1"
spec:
  # No audit: the other constraints report the same.
  enforcementAction: scoped
  scopedEnforcementActions:
    - {action: deny, enforcementPoints: [{name: validation.gatekeeper.sh}]}
  parameters: {provider: waitknot, level: deny}
  match:
    kinds:
      # Helm never deletes a hook that is switched off, and an empty list would match every kind.
      - {apiGroups: [waitknot.dev], kinds: [Nothing]}
