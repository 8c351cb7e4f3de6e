- name: aws-cloudwatch-metrics
  source: "https://github.com/aws/eks-charts/tree/5239609242f3/stable/aws-cloudwatch-metrics"
  charts: [aws-cloudwatch-metrics]
  versions: ["0.0.11"]
