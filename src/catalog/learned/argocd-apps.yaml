- name: argocd-apps
  source: "https://github.com/argoproj/argo-helm/tree/af0a9310bacb/charts/argocd-apps"
  charts: [argocd-apps]
  versions: ["2.0.5"]
