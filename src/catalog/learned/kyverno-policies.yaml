- name: kyverno-policies
  source: "https://github.com/kyverno/kyverno/tree/v1.19.0/charts/kyverno-policies"
  charts: [kyverno-policies]
  versions: ["3.9.0"]
