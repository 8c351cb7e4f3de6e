//! What someone types during an incident: `why` of any kind, `graph`, and `scan --watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

fn stuck_cluster() -> Result<(Cluster, Vec<Value>)> {
    let (cluster, releases) = cluster_with(&repository().join("examples/relay"), "tenant")?;
    store(&cluster, &releases, stuck)?;
    Ok((cluster, releases))
}

#[test]
fn why_takes_any_kind_and_tells_absent_from_unserved() -> Result<()> {
    with_cluster(|| {
        let (cluster, _) = stuck_cluster()?;
        let admin = cluster.kubeconfig("admin");
        let explained =
            waitknot(&admin, "why hr metrics-server -A -o json")?.list("explanations")?;
        assert_eq!(
            (&explained[0]["stuck"], &explained[0]["findings"][0]["rule"]),
            (&json!(true), &json!("wait-cycle"))
        );
        cluster.kubectl(&[
            "create",
            "role",
            "reader",
            "--verb=get",
            "--resource=pods",
            "--namespace=tenant",
        ])?;
        for (arguments, status, words) in [
            ("why role/reader -n tenant", 0, "Role tenant/reader is not stuck"),
            ("why role/writer -n tenant", 2, "there is no"),
            ("why widget/one -n tenant", 2, "serves no kind widget"),
        ] {
            let ran = waitknot(&admin, arguments)?;
            let said = ran.stdout + &ran.stderr;
            assert!(ran.status == Some(status) && said.contains(words), "{arguments}: {said}");
        }
        let picture = waitknot(&admin, "graph --format dot")?;
        assert!(
            ["cilium", "coredns", "->"].iter().all(|word| picture.stdout.contains(word)),
            "{}",
            picture.stderr
        );
        Ok(())
    })
}

#[test]
fn why_tells_forbidden_from_absent() -> Result<()> {
    with_cluster(|| {
        let cluster = Cluster::start(ClusterOptions { users: &["guest"], ..Default::default() })?;
        let ran = waitknot(&cluster.kubeconfig("guest"), "why service/kubernetes -n default")?;
        assert!(ran.status == Some(2) && ran.stderr.contains("cannot tell"), "{}", ran.stderr);
        Ok(())
    })
}

#[test]
fn a_watch_prints_a_root_as_it_appears_and_clears_and_gates_a_pipeline() -> Result<()> {
    with_cluster(|| {
        let (cluster, releases) = stuck_cluster()?;
        let admin = cluster.kubeconfig("admin");
        let late = waitknot(&admin, "scan --watch --timeout 1s --interval 200ms")?;
        assert!(
            late.status == Some(1) && late.stdout.contains("Timed out"),
            "{}{}",
            late.stdout,
            late.stderr
        );
        assert_eq!(late.stdout.matches("error[wait-cycle]").count(), 1, "{}", late.stdout);

        let mut command = Command::new(built("waitknot")?);
        command.args("scan --watch --timeout 2m --interval 200ms --format json".split(' '));
        let mut watch = command.env("KUBECONFIG", &admin).stdout(Stdio::piped()).spawn()?;
        let mut events = Vec::new();
        for line in BufReader::new(watch.stdout.take().context("no output")?).lines() {
            events.push(serde_json::from_str::<Value>(&line?)?["event"].take());
            if events.len() == 1 {
                store(&cluster, &releases, |_| "InstallSucceeded")?;
            }
        }
        assert_eq!(
            (watch.wait()?.code(), json!(events)),
            (Some(0), json!(["appeared", "cleared", "ready"]))
        );
        Ok(())
    })
}
