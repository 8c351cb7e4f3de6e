//! The second half of the getting-started page, as it is typed.

use anyhow::Context;
use waitknot_e2e::manual::{IN_A_CLUSTER, commands, page};

use super::*;

/// `make push` takes what is built already. The release profile would compile wasmtime a second time.
const PREAMBLE: &str = r#"make() { command make --assume-old=shipped SHIPPED=quick "$@"; }"#;
const BUDGET: &str = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: strict, namespace: default},
  spec: {maxUnavailable: 0, selector: {}}}";

#[test]
fn it_leads_from_monitoring_to_enforcing() -> Result<()> {
    if !can_run() {
        return Ok(());
    }
    isolated_test(|| {
        let stage = Stage::start(Path::new(&env::var(CHARTS)?), Dns::Provided)?;
        let home = tempfile::tempdir()?;
        stage.cluster().kubectl(&["create", "namespace", "staging"])?;
        stage.cluster().apply(&format!("---\n{BUDGET}"))?;
        let (page, mut printed) = (page("docs/getting-started.md")?, String::new());
        for typed in commands(page.split_once(IN_A_CLUSTER).context("no cluster")?.1) {
            let mut shell = stage.cluster().command("sh")?;
            shell
                .current_dir(repository())
                .env("REGISTRY", &stage.registry)
                .env("DOCKER_CONFIG", home.path());
            printed += &typed.run(&mut shell, PREAMBLE).with_context(|| stage.state())?;
        }
        for words in [
            "Succeeded",
            "fail: PodDisruptionBudget default/strict warning[drain-block]",
            "It denies them in staging",
            "denied the request: error[wait-cycle]",
        ] {
            ensure!(printed.contains(words), "{words}: {printed}");
        }
        ensure!(!printed.contains("\nerror: ") && !printed.contains("<no value>"), "{printed}");
        Ok(())
    })
}
