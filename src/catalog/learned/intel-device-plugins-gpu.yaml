- name: intel-device-plugins-gpu
  source: "https://github.com/intel/helm-charts/tree/110e39ef75d1/charts/gpu-device-plugin"
  charts: [intel-device-plugins-gpu]
  versions: ["0.36.0"]
