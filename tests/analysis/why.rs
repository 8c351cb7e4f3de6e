use serde_json::Value;
use waitknot::{Explanation, why};

use crate::support::*;

fn explain(objects: &[Value], name: &str) -> Explanation {
    why(&install(objects), &settings(""), |object| object.name() == name).remove(0)
}

fn awaited(explanation: &Explanation) -> Vec<&str> {
    explanation.chain.iter().map(|step| step.waits_for.as_str()).collect()
}

#[test]
fn it_leads_from_the_fallout_to_the_loop() {
    let objects = [
        remote("cilium", RELAY),
        remote("coredns", "dependsOn: [{name: cilium}]"),
        remote("volumes", "dependsOn: [{name: cilium}]"),
        remote("db", "dependsOn: [{name: volumes}, {name: crds}]"),
        remote("crds", ""),
    ];
    let far = explain(&objects, "db");
    assert_eq!(awaited(&far), ["HelmRelease apps/volumes", "HelmRelease apps/cilium"]);
    assert!(
        far.stuck && far.findings[0].message.starts_with("cilium and coredns wait for each other")
    );

    let inside = explain(&objects, "cilium");
    assert!(inside.stuck && inside.chain.is_empty() && inside.findings.len() == 1);
}

#[test]
fn what_is_not_stuck_shows_its_direct_waits() {
    let explanation =
        explain(&[release("db", ""), release("api", "dependsOn: [{name: db}]")], "api");
    assert!(!explanation.stuck && explanation.findings.is_empty());
    assert_eq!(awaited(&explanation), ["HelmRelease apps/db"]);
}
