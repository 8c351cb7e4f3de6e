- name: vector
  source: "https://github.com/vectordotdev/helm-charts/tree/6dbdb4a1906d/charts/vector"
  charts: [vector]
  versions: ["0.57.0"]
