//! `waitknot timing`.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{built, run};
use waitknot_object::Json;

fn release(name: &str, spec: Value) -> String {
    let metadata = json!({"name": name, "namespace": "shop"});
    json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec}).to_string()
}

fn member(of: &str, kind: &str, name: &str, spec: Value) -> String {
    let labels =
        json!({"helm.toolkit.fluxcd.io/name": of, "helm.toolkit.fluxcd.io/namespace": "shop"});
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "shop", "labels": labels}, "spec": spec}).to_string()
}

#[test]
fn it_follows_the_longest_path_and_names_the_dependency_that_nothing_needs() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let pod =
        json!({"serviceAccountName": "db", "containers": [{"name": "main", "image": "shop"}]});
    let documents = [
        release("db", json!({"timeout": "10m", "install": {"remediation": {"retries": 1}}})),
        release("cache", json!({"timeout": "1m"})),
        release("api", json!({"timeout": "2m", "dependsOn": [{"name": "db"}, {"name": "cache"}]})),
        member("db", "ServiceAccount", "db", Value::Null),
        member("cache", "ConfigMap", "cache", Value::Null),
        member("api", "Pod", "api", pod),
    ];
    fs::write(folder.path().join("all.yaml"), documents.join("\n---\n"))?;
    let timing = |format: &str| {
        run(Command::new(built("waitknot")?).args(["timing", format]).current_dir(&folder))
    };

    let report: Value = serde_json::from_str(&timing("--format=json")?)?;
    let schedule = &report["clusters"][0]["schedule"];
    let leg = |leg: &Value| {
        json!([
            leg.at("subject.name"),
            leg["attempts"],
            leg["timeoutSeconds"],
            leg["readyBySeconds"]
        ])
    };
    let path: Value = schedule.items("criticalPath").iter().map(leg).collect();
    assert_eq!(path, json!([["db", 2, 600, 1200], ["api", 1, 120, 1350]]));
    let needless: Value =
        schedule.items("unjustified").iter().map(|one| one.at("dependsOn.name").clone()).collect();
    assert_eq!(needless, json!(["cache"]));
    assert!(timing("--format=text")?.starts_with("A bootstrap can take 22m"));
    Ok(())
}

#[test]
fn a_dependency_counts_for_what_it_depends_on_in_turn() -> Result<()> {
    let judge = |queue_follows: &str| -> Result<Value> {
        let folder = tempfile::tempdir()?;
        let pod =
            json!({"serviceAccountName": "db", "containers": [{"name": "main", "image": "shop"}]});
        let documents = [
            release("db", json!({})),
            release("cache", json!({})),
            release("unread", json!({})),
            release("queue", json!({"dependsOn": [{"name": queue_follows}]})),
            release("api", json!({"dependsOn": [{"name": "queue"}]})),
            member("db", "ServiceAccount", "db", Value::Null),
            member("cache", "ConfigMap", "cache", Value::Null),
            member("queue", "ConfigMap", "queue", Value::Null),
            member("api", "Pod", "api", pod),
        ];
        fs::write(folder.path().join("all.yaml"), documents.join("\n---\n"))?;
        let mut timing = Command::new(built("waitknot")?);
        let report = run(timing.args(["timing", "--format=json"]).current_dir(&folder))?;
        let schedule = &serde_json::from_str::<Value>(&report)?["clusters"][0]["schedule"];
        let waiters = schedule.items("unjustified").iter().map(|one| one.at("subject.name"));
        Ok(json!([Vec::from_iter(waiters), schedule["unjudged"]]))
    };
    assert_eq!(judge("db")?, json!([["queue"], 0]));
    assert_eq!(judge("cache")?, json!([["api", "queue"], 0]));
    assert_eq!(judge("unread")?, json!([[], 2]));
    Ok(())
}
