# The coordinator is blocked until a worker is related to it.
resource "juju_application" "loki" {
  name = "loki"
  charm { name = "loki-coordinator-k8s" }
}

resource "juju_application" "worker" {
  name = "loki-worker"
  charm { name = "loki-worker-k8s" }
  depends_on = [juju_application.loki]
}

resource "juju_integration" "cluster" {
  application { name = juju_application.loki.name }
  application { name = juju_application.worker.name }
}
