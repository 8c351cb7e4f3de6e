- name: k8s-event-logger
  source: "https://github.com/deliveryhero/helm-charts/tree/17aac330c35a/stable/k8s-event-logger"
  charts: [k8s-event-logger]
  versions: ["1.4.0"]
