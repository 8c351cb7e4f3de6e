//! What each command's help ends with.

pub const CHECK: &str = "Examples:
  waitknot check                                  the repository or manifests here
  waitknot check --fetch --baseline origin/main   with its charts, failing only on what is new
  waitknot check ./chart -f prod.yaml --wait      a chart, as helm install would get it
  waitknot check --diff                           a patch that fixes what is found";

pub const WHY: &str = "Examples:
  waitknot why hr/podinfo -n apps                 in the current cluster
  waitknot why kustomization/apps .               in the repository here";

pub const GRAPH: &str = "Examples:
  waitknot graph . -o knots.svg                   the knots of the repository here
  waitknot graph . --focus hr/podinfo --depth 2 --format mermaid";

pub const TIMING: &str = "Examples:
  waitknot timing clusters/production";

pub const ADMIT: &str = "Examples:
  waitknot admit new.yaml --context dump.yaml     would the policy allow it?
  waitknot admit old.yaml --context dump.yaml --operation delete";

pub const SCAN: &str = "Examples:
  waitknot scan                                   what is stuck in the current cluster, and why
  waitknot scan --context prod -n shop
  waitknot scan --watch --timeout 20m             follow a bootstrap, and fail if it does not end";

pub const SERVE: &str = "Examples:
  waitknot serve --module waitknot-admission.wasm --tls-cert tls.crt --tls-key tls.key --client-ca ca.crt";

pub const REQUEST: &str = "Examples:
  waitknot request ./module > request.json";

pub const CATALOG: &str = "Examples:
  waitknot catalog show kyverno
  waitknot catalog learn ./chart                  an entry for the catalog setting";

pub const EXPLAIN: &str = "Examples:
  waitknot explain                                the rules
  waitknot explain wait-cycle";

pub const COMPLETIONS: &str = "Examples:
  source <(waitknot completions bash)";
