//! Terraform, and the preflight module.

mod downloads;
mod juju;
mod language;
mod plans;
mod preflight;
mod providers;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use waitknot_e2e::built;

/// A claim that Terraform waits for, and that binds only once a pod mounts it.
const CLAIM: &str = r#"
resource "kubernetes_storage_class_v1" "zonal" {
  metadata { name = "zonal" }
  storage_provisioner = "block.example.org"
  volume_binding_mode = "WaitForFirstConsumer"
}
resource "kubernetes_persistent_volume_claim_v1" "data" {
  metadata { name = "data" }
  spec { storage_class_name = kubernetes_storage_class_v1.zonal.id }
}
"#;
const CLAIM_NAME: &str = "kubernetes_persistent_volume_claim_v1.data.metadata[0].name";

/// A Deployment that mounts the claim which the expression names.
fn consumer(claim: &str, more: &str) -> String {
    format!(
        r#"
resource "kubernetes_deployment_v1" "app" {{
  {more}
  metadata {{ name = "app" }}
  spec {{
    template {{
      spec {{
        volume {{
          persistent_volume_claim {{ claim_name = {claim} }}
        }}
      }}
    }}
  }}
}}
"#
    )
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// What a run of `waitknot` gave.
#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn waitknot(folder: impl AsRef<Path>, args: &[&str]) -> Run {
    let output =
        Command::new(built("waitknot").unwrap()).current_dir(&folder).args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().expect("it exits"),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn check_in(folder: impl AsRef<Path>, args: &[&str]) -> Run {
    waitknot(folder, &[&["check", "--format", "json"], args].concat())
}

fn check(main: &str) -> Run {
    check_in(folder(&[("main.tf", main)]), &["."])
}

impl Run {
    /// Those that are more than notes.
    fn findings(&self) -> Vec<Value> {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"));
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|found| found["severity"] != "note")
            .cloned()
            .collect()
    }

    /// Each is `severity[rule]`. Every error must come with a verified fix.
    #[track_caller]
    fn finds(&self, expected: &[&str]) -> &Self {
        let findings = self.findings();
        let found: Vec<String> = findings.iter().map(label).collect();
        assert_eq!(found, expected, "{}", self.stdout);
        for error in findings.iter().filter(|finding| finding["severity"] == "error") {
            assert_eq!(error["fixes"][0]["verified"], true, "{error:#}");
        }
        self
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "no `{text}` in {}", self.stdout);
        self
    }

    #[track_caller]
    fn refuses(&self, text: &str) -> &Self {
        assert!(self.status == 2 && self.stderr.contains(text), "{self:?}");
        self
    }

    #[track_caller]
    fn hides(&self, secret: &str) -> &Self {
        assert!(!self.stdout.contains(secret) && !self.stderr.contains(secret), "{self:?}");
        self
    }
}

fn label(finding: &Value) -> String {
    format!("{}[{}]", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap())
}
