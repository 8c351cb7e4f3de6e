- name: aws-for-fluent-bit
  source: "https://github.com/aws/eks-charts/tree/5239609242f3/stable/aws-for-fluent-bit"
  charts: [aws-for-fluent-bit]
  versions: ["0.2.0"]
