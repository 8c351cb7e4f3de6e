- name: kured
  source: "https://github.com/kubereboot/charts/tree/892721751add/charts/kured"
  charts: [kured]
  versions: ["6.1.0"]
