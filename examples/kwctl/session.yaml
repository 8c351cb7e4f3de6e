# Recorded by `make generate`, from a cluster in memory that holds cilium and metrics-server.
- type: Exchange
  request: |
    !KubernetesListResourceAll
    api_version: "helm.toolkit.fluxcd.io/v2"
    kind: "HelmRelease"
    field_masks:
    - spec.chart.spec.chart
    - spec.chart.spec.sourceRef
    - spec.chart.spec.valuesFiles
    - spec.chart.spec.version
    - spec.chartRef
    - spec.dependsOn
    - spec.driftDetection.mode
    - spec.healthCheckExprs
    - spec.install
    - spec.kubeConfig
    - spec.postRenderStrategy
    - spec.postRenderers.kustomize.patches.target
    - spec.releaseName
    - spec.storageNamespace
    - spec.suspend
    - spec.targetNamespace
    - spec.test
    - spec.upgrade
    - spec.values.admission-controller.hostNetwork
    - spec.values.admissionController.hostNetwork
    - spec.values.agent
    - spec.values.antrea.trafficEncapMode
    - spec.values.app.webhook.hostNetwork
    - spec.values.app.webhook.tls.helmCert.enabled
    - spec.values.argo-cd.crds.install
    - spec.values.aws-ebs-csi-driver.nodeComponentOnly
    - spec.values.aws-load-balancer-controller.enableServiceMutatorWebhook
    - spec.values.aws-load-balancer-controller.hostNetwork
    - spec.values.aws-load-balancer-controller.serviceMutatorWebhookConfig.failurePolicy
    - spec.values.aws-load-balancer-controller.serviceMutatorWebhookConfig.namespaceSelectors
    - spec.values.aws-load-balancer-controller.serviceMutatorWebhookConfig.objectSelector
    - spec.values.aws-load-balancer-controller.tolerations
    - spec.values.aws-load-balancer-controller.webhookConfig
    - spec.values.cert-manager.crds.enabled
    - spec.values.cert-manager.installCRDs
    - spec.values.cert-manager.prometheus.enabled
    - spec.values.cert-manager.prometheus.podmonitor.enabled
    - spec.values.cert-manager.webhook.hostNetwork
    - spec.values.cert-manager.webhook.tolerations
    - spec.values.cert-manager.webhook.validatingWebhookConfiguration.namespaceSelector
    - spec.values.cilium.agent
    - spec.values.cilium.cni.chainingMode
    - spec.values.cilium.cni.chainingTarget
    - spec.values.cilium.hubble.enabled
    - spec.values.cilium.hubble.relay.enabled
    - spec.values.cilium.k8sServiceHost
    - spec.values.cilium.k8sServiceHostRef.name
    - spec.values.cilium.kubeProxyReplacement
    - spec.values.cilium.operator.enabled
    - spec.values.cilium.operator.hostNetwork
    - spec.values.cilium.operator.skipCRDCreation
    - spec.values.cilium.preflight.enabled
    - spec.values.cloudnative-pg.crds.create
    - spec.values.cloudnative-pg.hostNetwork
    - spec.values.cloudnative-pg.webhook.mutating.create
    - spec.values.cloudnative-pg.webhook.mutating.failurePolicy
    - spec.values.cluster-autoscaler.hostNetwork
    - spec.values.cluster-autoscaler.service.create
    - spec.values.cni.chainingMode
    - spec.values.cni.chainingTarget
    - spec.values.cni_conf.NON_PRIMARY_CNI
    - spec.values.controller.admissionWebhooks.enabled
    - spec.values.controller.admissionWebhooks.failurePolicy
    - spec.values.controller.admissionWebhooks.namespaceSelector
    - spec.values.controller.admissionWebhooks.objectSelector
    - spec.values.controller.enabled
    - spec.values.controller.hostNetwork
    - spec.values.controller.service.enabled
    - spec.values.controller.tolerations
    - spec.values.controllerManager.hostNetwork
    - spec.values.coredns.deployment.enabled
    - spec.values.coredns.isClusterService
    - spec.values.coredns.tolerations
    - spec.values.crds.create
    - spec.values.crds.enabled
    - spec.values.crds.install
    - spec.values.crds.validationFailurePolicy
    - spec.values.createController
    - spec.values.createOperator
    - spec.values.crossplane.hostNetwork
    - spec.values.deployment.enabled
    - spec.values.disableValidatingWebhook
    - spec.values.dnsPolicy
    - spec.values.enableServiceMutatorWebhook
    - spec.values.external-secrets.createOperator
    - spec.values.external-secrets.global.tolerations
    - spec.values.external-secrets.hostNetwork
    - spec.values.external-secrets.installCRDs
    - spec.values.external-secrets.tolerations
    - spec.values.external-secrets.webhook.create
    - spec.values.external-secrets.webhook.failurePolicy
    - spec.values.external-secrets.webhook.hostNetwork
    - spec.values.gatekeeper.controllerManager.hostNetwork
    - spec.values.gatekeeper.disableValidatingWebhook
    - spec.values.gatekeeper.validatingWebhookCheckIgnoreFailurePolicy
    - spec.values.gateway-helm.crds.enabled
    - spec.values.global.operatorManageWebhooks
    - spec.values.global.tolerations
    - spec.values.grafana.service.enabled
    - spec.values.hostNetwork
    - spec.values.hubble.enabled
    - spec.values.hubble.relay.enabled
    - spec.values.ingress-nginx.controller.admissionWebhooks.enabled
    - spec.values.ingress-nginx.controller.admissionWebhooks.failurePolicy
    - spec.values.ingress-nginx.controller.admissionWebhooks.namespaceSelector
    - spec.values.ingress-nginx.controller.admissionWebhooks.objectSelector
    - spec.values.ingress-nginx.controller.hostNetwork
    - spec.values.ingress-nginx.controller.service.enabled
    - spec.values.ingress-nginx.controller.tolerations
    - spec.values.installCRDs
    - spec.values.installation.cni.type
    - spec.values.installation.enabled
    - spec.values.installation.kubernetesProvider
    - spec.values.isClusterService
    - spec.values.istiod.global.operatorManageWebhooks
    - spec.values.istiod.istiodRemote.enabled
    - spec.values.istiod.revision
    - spec.values.istiodRemote.enabled
    - spec.values.k8sServiceHost
    - spec.values.k8sServiceHostRef.name
    - spec.values.karpenter.dnsPolicy
    - spec.values.karpenter.hostNetwork
    - spec.values.keda.crds.install
    - spec.values.keda.operator.useHostNetwork
    - spec.values.kube-ovn.cni_conf.NON_PRIMARY_CNI
    - spec.values.kube-prometheus-stack.crds.enabled
    - spec.values.kube-prometheus-stack.prometheusOperator.enabled
    - spec.values.kube-prometheus-stack.prometheusOperator.hostNetwork
    - spec.values.kubeProxyReplacement
    - spec.values.kubewarden-controller.hostNetwork
    - spec.values.kyverno.admissionController.hostNetwork
    - spec.values.kyverno.crds.install
    - spec.values.localpv-provisioner.localpv.enabled
    - spec.values.localpv.enabled
    - spec.values.metallb.controller.enabled
    - spec.values.metallb.crds.enabled
    - spec.values.metallb.crds.validationFailurePolicy
    - spec.values.metrics-server.hostNetwork.enabled
    - spec.values.metrics.enabled
    - spec.values.nodeComponentOnly
    - spec.values.opensearch-operator.installCRDs
    - spec.values.operator.enabled
    - spec.values.operator.hostNetwork
    - spec.values.operator.skipCRDCreation
    - spec.values.operator.useHostNetwork
    - spec.values.podinfo.service.enabled
    - spec.values.preflight.enabled
    - spec.values.prometheus.enabled
    - spec.values.prometheus.podmonitor.enabled
    - spec.values.prometheusOperator.enabled
    - spec.values.prometheusOperator.hostNetwork
    - spec.values.revision
    - spec.values.rook-ceph.crds.enabled
    - spec.values.rook-ceph.useOperatorHostNetwork
    - spec.values.sealed-secrets.createController
    - spec.values.sealed-secrets.hostNetwork
    - spec.values.sealed-secrets.tolerations
    - spec.values.service.create
    - spec.values.service.enabled
    - spec.values.serviceMutatorWebhookConfig.failurePolicy
    - spec.values.serviceMutatorWebhookConfig.namespaceSelectors
    - spec.values.serviceMutatorWebhookConfig.objectSelector
    - spec.values.tigera-operator.installation.cni.type
    - spec.values.tigera-operator.installation.enabled
    - spec.values.tigera-operator.installation.kubernetesProvider
    - spec.values.tolerations
    - spec.values.traefik.hostNetwork
    - spec.values.traefik.service.enabled
    - spec.values.trafficEncapMode
    - spec.values.trust-manager.app.webhook.hostNetwork
    - spec.values.trust-manager.app.webhook.tls.helmCert.enabled
    - spec.values.trust-manager.crds.enabled
    - spec.values.useOperatorHostNetwork
    - spec.values.validatingWebhookCheckIgnoreFailurePolicy
    - spec.values.velero.metrics.enabled
    - spec.values.webhook.create
    - spec.values.webhook.failurePolicy
    - spec.values.webhook.hostNetwork
    - spec.values.webhook.mutating.create
    - spec.values.webhook.mutating.failurePolicy
    - spec.values.webhook.tolerations
    - spec.values.webhook.validatingWebhookConfiguration.namespaceSelector
    - spec.values.webhookConfig
    - spec.valuesFrom
    - spec.waitStrategy
    - status.conditions
    - status.history.status
  response:
    type: Success
    payload: |
      {
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "items": [
          {
            "metadata": {
              "name": "cilium",
              "namespace": "tenant"
            },
            "spec": {
              "chart": {
                "spec": {
                  "chart": "cilium",
                  "sourceRef": {
                    "kind": "HelmRepository",
                    "name": "cilium"
                  }
                }
              },
              "kubeConfig": {
                "secretRef": {
                  "name": "kubeconfig"
                }
              },
              "targetNamespace": "kube-system",
              "values": {
                "hubble": {
                  "relay": {
                    "enabled": true
                  }
                }
              }
            }
          },
          {
            "metadata": {
              "name": "metrics-server",
              "namespace": "tenant"
            },
            "spec": {
              "chart": {
                "spec": {
                  "chart": "metrics-server",
                  "sourceRef": {
                    "kind": "HelmRepository",
                    "name": "metrics-server"
                  }
                }
              },
              "dependsOn": [
                {
                  "name": "cilium"
                }
              ],
              "kubeConfig": {
                "secretRef": {
                  "name": "kubeconfig"
                }
              },
              "targetNamespace": "kube-system"
            }
          }
        ],
        "kind": "HelmReleaseList",
        "metadata": {}
      }
