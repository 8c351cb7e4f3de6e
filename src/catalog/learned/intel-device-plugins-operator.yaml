- name: intel-device-plugins-operator
  source: "https://github.com/intel/helm-charts/tree/110e39ef75d1/charts/device-plugin-operator"
  charts: [intel-device-plugins-operator]
  versions: ["0.36.0"]
  components:
  - {name: inteldeviceplugins-controller-manager}
  crds:
  - {group: deviceplugin.intel.com, kinds: [DlbDevicePlugin, DsaDevicePlugin, FpgaDevicePlugin, GpuDevicePlugin, IaaDevicePlugin, NpuDevicePlugin, QatDevicePlugin, SgxDevicePlugin], skippable: true}
  - {group: fpga.intel.com, kinds: [AcceleratorFunction, FpgaRegion], skippable: true}
  secrets:
  - {name: "{release}-operator-private-registry", when: {privateRegistry.registrySecret: "*"}}
  webhooks:
  - {name: mdlbdeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [dlbdeviceplugins]}]}}
  - {name: mdsadeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [dsadeviceplugins]}]}}
  - {name: mfpgadeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [fpgadeviceplugins]}]}}
  - {name: mgpudeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [gpudeviceplugins]}]}}
  - {name: miaadeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [iaadeviceplugins]}]}}
  - {name: mnpudeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [npudeviceplugins]}]}}
  - {name: mqatdeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [qatdeviceplugins]}]}}
  - {name: msgxdeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [sgxdeviceplugins]}]}}
  - {name: vdlbdeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [dlbdeviceplugins]}]}}
  - {name: vdsadeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [dsadeviceplugins]}]}}
  - {name: vfpgadeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [fpgadeviceplugins]}]}}
  - {name: vgpudeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [gpudeviceplugins]}]}}
  - {name: viaadeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [iaadeviceplugins]}]}}
  - {name: vnpudeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [npudeviceplugins]}]}}
  - {name: vqatdeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [qatdeviceplugins]}]}}
  - {name: vsgxdeviceplugin.kb.io, backend: inteldeviceplugins-controller-manager, matches: {rules: [{apiGroups: [deviceplugin.intel.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [sgxdeviceplugins]}]}}
