- name: argo-workflows
  source: "https://github.com/argoproj/argo-helm/tree/af0a9310bacb/charts/argo-workflows"
  charts: [argo-workflows]
  versions: ["1.0.18"]
  components:
  - {name: argo-workflows-crd-install, hook: [pre-install], unless: {crds.full: false, crds.install: false}}
  crds:
  - {group: argoproj.io, kinds: [ClusterWorkflowTemplate, CronWorkflow, Workflow, WorkflowArtifactGCTask, WorkflowEventBinding, WorkflowTaskResult, WorkflowTaskSet, WorkflowTemplate], when: {crds.full: false}}
