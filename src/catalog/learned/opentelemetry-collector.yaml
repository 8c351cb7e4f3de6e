- name: opentelemetry-collector
  source: "https://github.com/open-telemetry/opentelemetry-helm-charts/tree/dd5665c06f37/charts/opentelemetry-collector"
  charts: [opentelemetry-collector]
  versions: ["0.170.0"]
