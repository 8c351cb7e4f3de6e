apiVersion: v2
name: workload-cluster
description: Claims an address range in a hook, and then looks the claim up
version: 0.1.0
