apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true, KubeletCrashLoopBackOffMax: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
resolvConf: ""
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
maxPods: 500
kubeAPIQPS: 200
kubeAPIBurst: 400
# A container that lacks something is tried again this often.
syncFrequency: 10s
crashLoopBackOff: {maxContainerRestartPeriod: 5s}
