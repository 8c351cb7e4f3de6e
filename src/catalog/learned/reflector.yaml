- name: reflector
  source: "https://github.com/emberstack/kubernetes-reflector/tree/v10.0.63/src/helm/reflector"
  charts: [reflector]
  versions: ["10.0.63"]
