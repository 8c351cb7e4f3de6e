- name: Amazon EKS
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/3446
  resources:
  - {type: aws_eks_cluster, cluster: aws_eks_cluster, unless: {bootstrap_self_managed_addons: false}, provides: [cni, dns]}
  # Auto Mode.
  - {type: aws_eks_cluster, cluster: aws_eks_cluster, when: {compute_config.enabled: true}, provides: [nodes, cni, dns]}
  # A node group fails with NodeCreationFailure unless its nodes become ready.
  - type: aws_eks_node_group
    cluster: aws_eks_cluster
    unless: {scaling_config.desired_size: 0}
    provides: [nodes]
    needs: [cni]
  - {type: aws_eks_node_group, cluster: aws_eks_cluster, mayProvide: [nodes]}
  - {type: aws_eks_fargate_profile, cluster: aws_eks_cluster, mayProvide: [nodes, cni]}
  - {type: aws_autoscaling_group, cluster: aws_eks_cluster, mayProvide: [nodes]}
  - {type: aws_instance, cluster: aws_eks_cluster, mayProvide: [nodes]}
  - {type: aws_cloudformation_stack, cluster: aws_eks_cluster, mayProvide: [nodes]}
  - {type: aws_eks_addon, cluster: aws_eks_cluster, when: {addon_name: vpc-cni}, provides: [cni]}

- name: Amazon EKS CoreDNS add-on
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/3001
  resources:
  # The provider waits for ACTIVE, and without a running pod the add-on stays DEGRADED.
  - {type: aws_eks_addon, cluster: aws_eks_cluster, when: {addon_name: coredns}, provides: [dns], needs: [nodes, cni]}
