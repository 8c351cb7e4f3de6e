# An operator's setup Job, which takes the cluster's domain to be cluster.local.
apiVersion: v1
kind: Service
metadata: {name: search, namespace: logs}
spec:
  selector: {app: search}
  ports: [{port: 9200}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: securityconfig-update, namespace: logs}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: updater
          image: opensearchproject/opensearch:2.19.2
          command: [bash, -c]
          args:
            - |
              until curl -k https://search.logs.svc.cluster.local:9200; do
                sleep 120
              done
              securityadmin.sh -cd /security
