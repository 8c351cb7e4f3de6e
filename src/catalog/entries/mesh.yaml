- name: Istio
  source: https://github.com/istio/istio/tree/master/manifests/charts/istio-control/istio-discovery
  charts: [istiod]
  services: [{labels: {app: istiod, istio: pilot}, unless: {istiodRemote.enabled: true}}]
  components:
  - {name: istiod, images: [istio/pilot, istio-release/pilot, release/pilot], unless: {istiodRemote.enabled: true}}
  webhooks:
  - name: namespace.sidecar-injector.istio.io
    backend: istiod
    matches:
      rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      namespaceSelector: {matchLabels: {istio-injection: enabled}}
      objectSelector:
        matchExpressions: [{key: sidecar.istio.io/inject, operator: NotIn, values: ["false"]}]
    unless: {revision: "*", istiodRemote.enabled: true, global.operatorManageWebhooks: true}
  injector:
    container: istio-proxy
    enabledBy: {istio-injection: enabled, istio.io/rev: "*", sidecar.istio.io/inject: "true"}
    disabledBy: {istio-injection: disabled, sidecar.istio.io/inject: "false", sidecar.istio.io/nativeSidecar: "true"}
    stoppedBy: [quitquitquit]
    nativeSince: "1.27"
    nativeEnv: ENABLE_NATIVE_SIDECARS
    fix: [sidecar.istio.io/nativeSidecar, "true"]

- name: Istio CRDs
  source: https://github.com/istio/istio/tree/master/manifests/charts/base
  # The chart's own name, base, could be anyone's. This is its usual release name.
  charts: [istio-base]
  crds: [{group: networking.istio.io}, {group: security.istio.io}, {group: telemetry.istio.io}]

- name: Linkerd
  source: https://github.com/linkerd/linkerd2/blob/main/pkg/k8s/labels.go
  components: [{name: linkerd, images: [linkerd/controller]}]
  injector:
    container: linkerd-proxy
    enabledBy: {linkerd.io/inject: [enabled, ingress]}
    disabledBy:
      linkerd.io/inject: disabled
      config.linkerd.io/proxy-enable-native-sidecar: "true"
      config.beta.linkerd.io/proxy-enable-native-sidecar: "true"
      config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
    stoppedBy: ["4191/shutdown", linkerd-await]
    nativeSince: "26.5.2"
    # The oldest spelling, which newer versions still read.
    fix: [config.alpha.linkerd.io/proxy-enable-native-sidecar, "true"]
