//! `peer-ordering`.

use std::env;
use std::path::PathBuf;

use serde_json::json;
use waitknot_e2e::skip;

use super::{check, check_in, folder};

const WARNING: &[&str] = &["warning[peer-ordering]"];
const ERROR: &[&str] = &["error[peer-ordering]"];
const AFTER_COORDINATOR: &str = "depends_on = [juju_application.tempo]";
const AFTER_WAIT: &str = "depends_on = [terraform_data.wait]";

/// A coordinator and two workers, with more arguments for each worker and for each integration.
fn cluster(worker: &str, integration: &str) -> String {
    let member = |name| {
        format!(
            r#"
resource "juju_application" "{name}" {{
  name = "{name}"
  charm {{ name = "tempo-worker-k8s" }}
  {worker}
}}
resource "juju_integration" "{name}" {{
  application {{ name = juju_application.tempo.name }}
  application {{ name = juju_application.{name}.name }}
  {integration}
}}"#
        )
    };
    let coordinator = "resource \"juju_application\" \"tempo\" {\n name = \"tempo\"\n charm { name = \"tempo-coordinator-k8s\" }\n}";
    format!("{coordinator}{}{}\n", member("ingester"), member("querier"))
}

fn wait(command: &str, more: &str) -> String {
    format!(
        "resource \"terraform_data\" \"wait\" {{\n {AFTER_COORDINATOR}\n provisioner \"local-exec\" {{\n command = <<-END\n{command}\nEND\n {more}\n}}\n}}\n"
    )
}

#[test]
fn a_coordinator_is_reported_once_with_every_line_to_remove() {
    let run = check(&cluster(AFTER_COORDINATOR, ""));
    run.finds(WARNING);
    let description = "remove juju_application.tempo from the depends_on of \
                       juju_application.ingester (main.tf:8), juju_application.querier (main.tf:18)";
    let fixes = &run.findings()[0]["fixes"];
    assert_eq!(
        json!([fixes[0]["description"], fixes[0]["verified"], fixes[1]]),
        json!([description, true, null])
    );
    check(&cluster("", "")).finds(&[]);
}

#[test]
fn only_a_wait_for_health_that_must_pass_makes_an_error() {
    let between = |command, more| check(&(cluster(AFTER_WAIT, "") + &wait(command, more)));
    between("juju wait-for application tempo", "").finds(ERROR);
    between("juju wait-for application -m cos --timeout=5m tempo", "").finds(ERROR);
    between("juju wait-for unit tempo/0 --query='workload-status == \"active\"'", "").finds(ERROR);
    between(
        "juju wait-for model cos --query='forEach(applications, app => app.status == \"active\")'",
        "",
    )
    .finds(ERROR);
    between("set -e\njuju wait-for application tempo\necho done", "").finds(ERROR);

    between("juju wait-for application tempo\necho done", "").finds(WARNING);
    between("juju wait-for application tempo || true", "").finds(WARNING);
    between("juju wait-for application tempo", "on_failure = continue").finds(WARNING);
    between("juju wait-for application tempo", "when = destroy").finds(WARNING);
    between(
        "juju wait-for application tempo --query='status==\"blocked\" || status==\"active\"'",
        "",
    )
    .finds(WARNING);
    between("juju wait-for application tempo --query='life==\"alive\"'", "").finds(WARNING);
    between("juju wait-for application grafana", "").finds(WARNING);
    between("echo juju wait-for application tempo", "").finds(WARNING);
}

#[test]
fn a_wait_before_the_integration_sticks_and_one_after_it_does_not() {
    let wait = wait("juju wait-for application tempo", "");
    check(&(cluster("", AFTER_WAIT) + &wait))
        .finds(ERROR)
        .says("before the relation that it needs is made");
    check(&(cluster("", "") + &wait)).finds(&[]);
    let both = "depends_on = [juju_application.tempo, terraform_data.wait]";
    check(&(cluster(both, "") + &wait)).finds(ERROR);
}

#[test]
fn applications_of_one_name_in_two_models_are_not_peers() {
    let with = |worker| {
        let inner = format!("variable \"model\" {{}}\n{}", cluster(worker, ""));
        let inner = inner.replace("\" {\n", "\" {\n model_uuid = var.model\n");
        let call = |name, more| {
            format!("module \"{name}\" {{\n source = \"./m\"\n model = var.{name}\n {more}\n}}\n")
        };
        let main = call("a", "") + &call("b", "depends_on = [module.a]");
        check_in(folder(&[("main.tf", &main), ("m/main.tf", &inner)]), &["."])
    };
    with("").finds(&[]);
    with(AFTER_COORDINATOR).finds(&WARNING.repeat(2));
}

#[test]
fn modules_that_are_not_downloaded_are_known_by_their_source() {
    let with = |worker: &str| {
        check(&format!(
            r#"
module "a" {{ source = "git::https://github.com/canonical/mimir-operators.git//coordinator/terraform?ref=v1" }}
module "b" {{
  source     = "{worker}"
  depends_on = [module.a]
}}
resource "juju_integration" "cluster" {{
  application {{
    name     = module.a.app_name
    endpoint = module.a.provides.mimir_cluster
  }}
  application {{ name = module.b.app_name }}
}}"#
        ))
    };
    with("github.com/canonical/mimir-operators//worker/terraform")
        .finds(WARNING)
        .says("terraform init");
    with("github.com/notcanonical/mimir-operators//worker/terraform").finds(&[]);
}

#[test]
fn juju_status_shows_the_stall_only_while_the_workers_are_absent() {
    let with = |status: &str| {
        let files = [("main.tf", &*cluster(AFTER_COORDINATOR, "")), ("status.json", status)];
        check_in(folder(&files), &[".", "--juju-status", "status.json"])
    };
    let application = |current| json!({"application-status": {"current": current, "message": "Missing any worker relation."}});
    let stalled = json!({"applications": {"tempo": application("blocked")}});
    with(&stalled.to_string())
        .finds(ERROR)
        .says("observed: ")
        .says("Missing any worker relation.), and no ingester and querier");
    for applications in [
        json!({"tempo": application("active")}),
        json!({"tempo": application("blocked"), "querier": {}}),
    ] {
        with(&json!({"applications": applications}).to_string()).finds(WARNING).hides("observed");
    }
    with("Model  Controller")
        .refuses("status.json:1: this is not the output of `juju status --format json`");
}

#[test]
fn the_observability_stack_gets_a_warning_for_each_coordinator() {
    let Some(checkout) = env::var_os("WAITKNOT_OBSERVABILITY_STACK").map(PathBuf::from) else {
        return skip(
            "WAITKNOT_OBSERVABILITY_STACK does not name a checkout of canonical/observability-stack",
        );
    };
    let run = check_in(&checkout, &["terraform/cos-dev"]);
    run.finds(&WARNING.repeat(3));
    for (finding, name) in run.findings().iter().zip(["loki", "mimir", "tempo"]) {
        assert_eq!(finding["subject"]["name"], format!("module.{name}_coordinator"));
        assert_eq!(finding["fixes"][0]["verified"], true);
    }
    check_in(&checkout, &["terraform/cos-lite"]).finds(&[]);
}
