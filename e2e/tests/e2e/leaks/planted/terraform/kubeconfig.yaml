apiVersion: v1
kind: Config
users: [{name: a, user: {token: CANARY-kubeconfig}}]
