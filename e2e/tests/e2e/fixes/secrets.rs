//! No patch and no command shows a secret.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{Cluster, ClusterOptions, built, has_programs, isolated};

use super::{Folder, GIT_APPLY, PATCH, apply, looped, release};

const CANARY: &str = "CANARY";
const SECRET: &str =
    "stringData: {p: CANARY}\nkind: Secret\napiVersion: v1\nmetadata: {name: s, namespace: apps}\n";

/// A Service, and a Deployment whose init container runs this.
fn waiting(name: &str, script: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata: {{name: db, namespace: default}}\nspec: {{ports: [{{port: 5432}}]}}\n---\n\
         apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: default}}\nspec:\n  \
         selector: {{matchLabels: {{app: web}}}}\n  template:\n    metadata: {{labels: {{app: web}}}}\n    spec:\n      \
         initContainers:\n        - name: wait\n          command: [sh, -c, \"{script}\"]\n          image: postgres\n      \
         containers: [{{name: web, image: x}}]\n"
    )
}

const WITH_LOGIN: &str =
    "until pg_isready -d postgres://app:CANARY@db.default.svc.cluster.local/app; do sleep 1; done";

#[test]
fn context_stops_short_of_a_secret_and_the_patch_still_applies() -> Result<()> {
    let order = "  dependsOn:\n    - name: api\n";
    let claim = r#"resource "kubernetes_storage_class_v1" "local" {
  metadata { name = "local" }
  storage_provisioner = "example.org/disk"
  volume_binding_mode = "WaitForFirstConsumer"
}
resource "kubernetes_persistent_volume_claim_v1" "data" {
  metadata { name = "data" }
  spec { storage_class_name = "local" }
  wait_until_bound = true
}
locals { anything = "CANARY" }
resource "kubernetes_deployment_v1" "app" {
  metadata { name = "app" }
  spec {
    template {
      spec {
        container { image = "app" }
        volume {
          persistent_volume_claim { claim_name = kubernetes_persistent_volume_claim_v1.data.metadata[0].name }
        }
      }
    }
  }
}
"#;
    for (name, text) in [
        (
            "in.yaml",
            release("api", &format!("{order}  values:\n    password: CANARY\n  suspend: false\n")),
        ),
        (
            "in.yaml",
            release(
                "api",
                &format!("  values:\n    any: CANARY\n{order}  suspend: false\n  timeout: 1m\n"),
            ),
        ),
        ("in.yaml", release("api", &format!("  values:\n    any: |\n      CANARY\n{order}"))),
        ("in.yaml", release("api", &format!("  # once CANARY\n{order}  suspend: false\n"))),
        ("in.yaml", format!("{}---\n{SECRET}---\n{}", looped("api"), looped("web"))),
        (
            "in.yaml",
            format!("{}  values:\n    any: CANARY\n---\n{}", looped("api"), looped("web"))
                .replace('\n', "\r\n"),
        ),
        ("main.tf", claim.to_owned()),
    ] {
        let folder = Folder::of(&[(name, &text)])?;
        let diff = folder.run("check . --diff --fail-on warning")?;
        let patch = String::from_utf8(diff.stdout)?;
        assert!(
            !patch.is_empty() && !patch.contains(CANARY) && !diff.stderr.contains(CANARY),
            "{patch}{}",
            diff.stderr
        );
        assert_eq!(folder.run("check . --fix --fail-on warning")?.status, Some(0));
        let fixed = folder.text(name)?;
        let exactly = [&PATCH[..1], &["--fuzz=0"], &PATCH[1..]].concat();
        for program in
            [GIT_APPLY, &exactly].into_iter().filter(|program| has_programs(&program[..1]))
        {
            folder.write(name, &text)?;
            apply(program, patch.as_bytes(), &folder.path(""))?;
            assert_eq!(folder.text(name)?, fixed, "{program:?}");
        }
    }
    Ok(())
}

#[test]
fn there_is_no_patch_where_it_would_have_to_show_one() -> Result<()> {
    let api = json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "api", "namespace": "apps"}, "spec": {"dependsOn": [{"name": "api"}]},
    });
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"p": CANARY}});
    for text in [
        json!({"apiVersion": "v1", "kind": "List", "items": [api, secret]}).to_string(),
        looped("api") + "  values: {any: CANARY}\n",
        release("api", "  dependsOn: [{name: api}] # token: CANARY\n"),
        waiting("web", WITH_LOGIN),
    ] {
        let folder = Folder::of(&[("in.yaml", &text)])?;
        let run = |flag: &str| folder.run(&format!("check . --cluster-domain corp.local {flag}"));
        let diff = run("--diff")?;
        assert!(
            diff.stdout.is_empty() && diff.stderr.contains("may be a secret"),
            "{}",
            diff.stderr
        );
        for ran in [diff, run("--format=json")?, run("--fix")?] {
            assert!(
                !String::from_utf8(ran.stdout)?.contains(CANARY) && !ran.stderr.contains(CANARY)
            );
        }
        assert_ne!(folder.text("in.yaml")?, text);
    }
    // The other objects of the file are still in the patch.
    let folder = Folder::of(&[(
        "in.yaml",
        format!("{}  values: {{any: CANARY}}\n---\n{}", looped("api"), looped("web")),
    )])?;
    let patch = String::from_utf8(folder.run("check . --diff")?.stdout)?;
    assert!(patch.contains("-    - name: web") && !patch.contains(CANARY), "{patch}");
    Ok(())
}

#[test]
fn scan_shows_no_login_in_any_format() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let cluster = Cluster::start(ClusterOptions::default())?;
        let plain = "until pg_isready -h db.default.svc.cluster.local; do sleep 1; done";
        cluster.apply(&waiting("login", WITH_LOGIN))?;
        cluster.apply(&waiting("variable", &format!("export PGPASSWORD=CANARY; {plain}")))?;
        cluster.apply(&waiting("plain", plain))?;
        for format in ["text", "json", "sarif", "github"] {
            let mut command = Command::new(built("waitknot")?);
            command.env("KUBECONFIG", cluster.kubeconfig("admin"));
            let output = command
                .args(["scan", "-v", "--cluster-domain=corp.local", "--format", format])
                .output()?;
            let shown = String::from_utf8([&output.stdout[..], &output.stderr].concat())?;
            assert!(
                shown.contains("login waits for db.default.svc") && !shown.contains(CANARY),
                "{shown}"
            );
            if format == "json" {
                let report: Value = serde_json::from_slice(&output.stdout)?;
                let findings = report["findings"].as_array().into_iter().flatten();
                let with_command =
                    findings.filter(|finding| finding["fixes"][0]["commands"].is_array());
                assert_eq!(
                    with_command.map(|finding| &finding["subject"]["name"]).collect::<Vec<_>>(),
                    ["plain"]
                );
            }
        }
        Ok(())
    })
}
