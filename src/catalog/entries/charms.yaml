# These charms share the coordinated-workers library. It blocks a coordinator with "Missing any worker relation", and a
# worker that has no coordinator. Their metadata does not say so.
- name: Charmed Loki
  source: https://github.com/canonical/loki-operators/blob/main/coordinator/src/charm.py
  charms:
  - name: loki-coordinator-k8s
    modules: [canonical/loki-operators//coordinator/terraform]
    endpoint: loki-cluster
    peers: [loki-worker-k8s]
    coordinates: true
  - name: loki-worker-k8s
    modules: [canonical/loki-operators//worker/terraform]
    endpoint: loki-cluster
    peers: [loki-coordinator-k8s]

- name: Charmed Mimir
  source: https://github.com/canonical/mimir-operators/blob/main/coordinator/src/charm.py
  charms:
  - name: mimir-coordinator-k8s
    modules: [canonical/mimir-operators//coordinator/terraform]
    endpoint: mimir-cluster
    peers: [mimir-worker-k8s]
    coordinates: true
  - name: mimir-worker-k8s
    modules: [canonical/mimir-operators//worker/terraform]
    endpoint: mimir-cluster
    peers: [mimir-coordinator-k8s]

- name: Charmed Tempo
  source: https://github.com/canonical/tempo-operators/blob/main/coordinator/src/charm.py
  charms:
  - name: tempo-coordinator-k8s
    modules: [canonical/tempo-operators//coordinator/terraform]
    endpoint: tempo-cluster
    peers: [tempo-worker-k8s]
    coordinates: true
  - name: tempo-worker-k8s
    modules: [canonical/tempo-operators//worker/terraform]
    endpoint: tempo-cluster
    peers: [tempo-coordinator-k8s]

- name: Charmed Pyroscope
  source: https://github.com/canonical/pyroscope-operators/blob/main/coordinator/src/charm.py
  charms:
  - name: pyroscope-coordinator-k8s
    modules: [canonical/pyroscope-operators//coordinator/terraform]
    endpoint: pyroscope-cluster
    peers: [pyroscope-worker-k8s]
    coordinates: true
  - name: pyroscope-worker-k8s
    modules: [canonical/pyroscope-operators//worker/terraform]
    endpoint: pyroscope-cluster
    peers: [pyroscope-coordinator-k8s]
