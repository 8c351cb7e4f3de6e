//! Terraform hides nothing beside it, and does not pass past a limit.

use std::fs::File;

use serde_json::json;

use super::{Folder, Ran, knot};

const BUCKET: &str = "resource \"aws_s3_bucket\" \"logs\" {}\n";

/// For each key, a claim that binds only once its pod is there, and a Deployment that comes after the claim.
fn claims(keys: usize) -> String {
    let keys = json!((0..keys).map(|key| format!("k{key}")).collect::<Vec<_>>());
    format!("locals {{ keys = {keys} }}\n")
        + r#"
resource "kubernetes_storage_class_v1" "zonal" {
  metadata { name = "zonal" }
  storage_provisioner = "example.org/disk"
  volume_binding_mode = "WaitForFirstConsumer"
}
resource "kubernetes_persistent_volume_claim_v1" "data" {
  for_each = toset(local.keys)
  metadata { name = each.key }
  spec { storage_class_name = "zonal" }
}
resource "kubernetes_deployment_v1" "app" {
  for_each = toset(local.keys)
  depends_on = [kubernetes_persistent_volume_claim_v1.data]
  metadata { name = "r${each.key}" }
  spec {
    template {
      spec {
        container { image = "app" }
        volume {
          persistent_volume_claim { claim_name = kubernetes_persistent_volume_claim_v1.data[each.key].metadata[0].name }
        }
      }
    }
  }
}
"#
}

#[test]
fn a_module_at_the_top_hides_neither_manifests_nor_other_roots() {
    let folder = Folder::with(&[
        ("main.tf", BUCKET),
        ("k8s/knot.yaml", &knot()),
        ("envs/prod/main.tf", &claims(1)),
    ]);
    let ran = folder.check(".");
    ran.exits(1)
        .finds(&["error unbound-claim", "error wait-cycle"])
        .prints("k8s/knot.yaml")
        .prints("envs/prod/main.tf");
}

#[test]
fn a_manifest_that_a_module_applies_is_judged_once() {
    let module =
        "resource \"kubectl_manifest\" \"api\" { yaml_body = file(\"${path.module}/api.yaml\") }";
    let folder =
        Folder::with(&[("main.tf", module), ("api.yaml", &super::release("api", "{name: api}"))]);
    folder.check(".").exits(1).finds(&["error wait-cycle"]);
}

#[test]
fn a_root_that_does_not_parse_cannot_pass_and_hides_no_other() {
    let twice = BUCKET.repeat(2);
    for beside in ["README", "ok.yaml"] {
        let folder = Folder::with(&[
            ("a/main.tf", &twice),
            ("b/main.tf", BUCKET),
            ("c/main.tf", "{"),
            (beside, super::PLAIN),
        ]);
        folder
            .check(".")
            .exits(2)
            .has_gap("invalid", "a/main.tf:2")
            .has_gap("invalid", "c/main.tf:1");
        folder.write("b/main.tf", &claims(1));
        folder
            .check(".")
            .exits(1)
            .finds(&["error unbound-claim"])
            .has_gap("invalid", "a/main.tf:2");
    }
}

#[test]
fn a_module_past_a_limit_does_not_pass() {
    let ran = Folder::with(&[("main.tf", &claims(2000))]).check(".");
    assert_ne!(ran.status, 0);
    if ran.status == 2 {
        ran.has_gap("limit", "too large to evaluate in full");
    }
}

#[test]
fn a_plan_is_known_by_its_top_level_keys() {
    let resource =
        json!({"address": "aws_s3_bucket.logs", "mode": "managed", "type": "aws_s3_bucket"});
    let plan = format!(
        r#"{{"variables": {{"apiVersion": {{"value": "{}"}}}}, "format_version": "1.2", "configuration": {}}}"#,
        "x".repeat(1000),
        json!({"root_module": {"resources": [resource]}})
    );
    let manifest = format!(
        "# The \"configuration\" of our releases.\n{}{}",
        "# Licensed.\n".repeat(60),
        knot()
    );
    let folder = Folder::with(&[("plan", &plan), ("knot.yaml", &manifest)]);
    folder.check("knot.yaml").exits(1).finds(&["error wait-cycle"]);
    folder.check("plan").exits(0);
    Ran::of(folder.command("check -").stdin(File::open(folder.0.path().join("plan")).unwrap()))
        .exits(0);
}
