- name: descheduler
  source: "https://github.com/kubernetes-sigs/descheduler/tree/7d2b28bf2b6a/charts/descheduler"
  charts: [descheduler]
  versions: ["0.36.0"]
