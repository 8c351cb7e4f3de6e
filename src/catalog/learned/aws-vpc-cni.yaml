- name: aws-vpc-cni
  source: "https://github.com/aws/eks-charts/tree/5239609242f3/stable/aws-vpc-cni"
  charts: [aws-vpc-cni]
  versions: ["1.22.4"]
  crds:
  - {group: crd.k8s.amazonaws.com, kinds: [ENIConfig], skippable: true}
