- name: Longhorn
  source: https://github.com/longhorn/charts/tree/master/charts/longhorn
  charts: [longhorn]
  crds: [{group: longhorn.io}]
  services: [{labels: {app.kubernetes.io/name: longhorn}}]
  components:
  - {name: longhorn-manager, images: [longhorn-manager], passesLegacyWait: true, provides: ["storage:driver.longhorn.io", "controller:longhorn.io"]}

- name: Rook Ceph
  source: https://github.com/rook/rook/tree/master/deploy/charts/rook-ceph
  charts: [rook-ceph]
  urls: [rook/rook/]
  crds: [{group: ceph.rook.io, unless: {crds.enabled: false}}, {group: objectbucket.io, unless: {crds.enabled: false}}]
  components:
  # The drivers' names start with the operator's namespace, of which this is the usual name.
  - name: rook-ceph-operator
    images: [rook/ceph]
    unless: {useOperatorHostNetwork: true}
    provides: ["controller:ceph.rook.io", "storage:rook-ceph.rbd.csi.ceph.com", "storage:rook-ceph.cephfs.csi.ceph.com"]

- name: Amazon EBS CSI driver
  source: https://github.com/kubernetes-sigs/aws-ebs-csi-driver/tree/master/charts/aws-ebs-csi-driver
  charts: [aws-ebs-csi-driver]
  components:
  - {name: ebs-csi-controller, images: [aws-ebs-csi-driver], unless: {nodeComponentOnly: true}, provides: ["storage:ebs.csi.aws.com"]}

- name: Local Path Provisioner
  source: https://github.com/rancher/local-path-provisioner/blob/master/deploy/local-path-storage.yaml
  components:
  # No chart: there the provisioner is named after the release.
  - {name: local-path-provisioner, images: [local-path-provisioner], provides: ["storage:rancher.io/local-path"]}

- name: OpenEBS Local PV
  source: https://github.com/openebs/dynamic-localpv-provisioner/tree/develop/deploy/helm/charts
  charts: [localpv-provisioner]
  components:
  - {name: localpv-provisioner, images: [provisioner-localpv], unless: {localpv.enabled: false}, provides: ["storage:openebs.io/local"]}

- name: Velero
  source: https://github.com/vmware-tanzu/helm-charts/tree/main/charts/velero
  charts: [velero]
  crds: [{group: velero.io, skippable: true}]
  services: [{labels: {app.kubernetes.io/name: velero}, unless: {metrics.enabled: false}}]
  components: [{name: velero}]
