//! No secret in any output. Each folder of `leaks/planted` is one kind of input, with CANARY for every secret.

mod causes;
mod outside;
#[cfg(target_os = "linux")]
mod scratch;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;
use waitknot_e2e::{Cluster, ClusterOptions, built, has_programs, isolated, repository};

/// As it is written, in lower case, and in base64.
const CANARIES: [&str; 3] = ["CANARY", "canary", "Q0FOQVJZ"];
const REPORT_FORMATS: [&str; 4] = ["text", "json", "sarif", "github"];

/// Each input, an object in it, and what `check` must still say of it.
const INPUTS: [(&str, &str, &str); 8] = [
    ("manifests", "deploy/web", "db.t.svc.cluster.local"),
    ("broken", "cm/ok", "secret.yaml:4"),
    ("flux", "hr/a", "at '/password': '***' does not match pattern '^[a-z]+$'"),
    ("argocd", "app/a", "https://example.invalid/v.yaml"),
    ("literals", "cm/ok", "invalid literal source ***, expected key=value"),
    ("remote-bases", "cm/ok", "https://example.invalid/r//a?ref=v1"),
    ("terraform", "secret/s", "module.m is not downloaded"),
    ("plan/plan.json", "secret/s", "objects"),
];

/// A scratch folder to run in.
pub struct Folder(TempDir);

/// How a run ended, and all that it printed.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub said: String,
}

impl Folder {
    pub fn of(files: &[(&str, &str)]) -> Result<Self> {
        let folder = Self(tempfile::tempdir()?);
        files.iter().try_for_each(|(path, text)| folder.write(path, text))?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, text)?)
    }

    pub fn command(&self, arguments: &str) -> Result<Command> {
        let mut command = Command::new(built("waitknot")?);
        command.current_dir(self.path()).args(arguments.split(' ')).env("KUBECONFIG", "/dev/null");
        command
            .env("XDG_CACHE_HOME", self.path().join(".cache"))
            .env_remove("KUBERNETES_SERVICE_HOST");
        Ok(command)
    }

    pub fn run(&self, arguments: &str) -> Result<Ran> {
        Ran::of(&mut self.command(arguments)?)
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Result<Self> {
        let output = command.output()?;
        let stdout = String::from_utf8(output.stdout)?;
        Ok(Self {
            status: output.status.code(),
            said: stdout.clone() + &String::from_utf8(output.stderr)?,
            stdout,
        })
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.said.contains(text), "{text}: {:?}\n{}", self.status, self.said);
        self
    }

    fn leaks(&self) -> impl Iterator<Item = &str> {
        // A refused flag or a crash would show nothing, and so pass.
        assert!(
            matches!(self.status, Some(0..=2)) && !self.said.contains("Usage:"),
            "{}",
            self.said
        );
        self.said
            .split("\\n")
            .flat_map(str::lines)
            .filter(|line| CANARIES.iter().any(|canary| line.contains(canary)))
    }

    #[track_caller]
    fn keeps_secrets(&self) -> &Self {
        assert_eq!(self.leaks().next(), None);
        self
    }
}

/// What `flux bootstrap` leaves in `clusters/c`.
pub fn bootstrapped() -> Result<Folder> {
    let sync = "clusters/c/flux-system/gotk-sync.yaml";
    Folder::of(&[(sync, &fs::read_to_string(planted().join("flux").join(sync))?)])
}

fn planted() -> PathBuf {
    repository().join("e2e/tests/e2e/leaks/planted")
}

/// Outside this checkout, whose remotes and settings are not the input's.
fn copy_of(input: &str) -> Result<Folder> {
    let folder = Folder::of(&[])?;
    let top = input.split('/').next().unwrap_or(input);
    waitknot_e2e::run(Command::new("cp").arg("-R").arg(planted().join(top)).arg(folder.path()))?;
    Ok(folder)
}

fn commands(input: &str, object: &str) -> Vec<String> {
    let domain = "--cluster-domain=corp.local";
    let mut commands = Vec::from(
        REPORT_FORMATS.map(|format| format!("check {input} -v {domain} --format={format}")),
    );
    commands.extend(
        ["text", "json"]
            .map(|format| format!("why {object} {input} -v {domain} --format={format}")),
    );
    commands.extend(
        ["text", "json"].map(|format| format!("admit {input} -v {domain} --format={format}")),
    );
    commands.extend(
        ["svg", "dot", "mermaid"]
            .map(|format| format!("graph {input} --all {domain} --format={format}")),
    );
    commands.extend(["--diff", "--fix"].map(|flag| format!("check {input} -v {domain} {flag}")));
    // A request holds manifests and their values as they are written, apart from Secrets.
    if input.starts_with("terraform") || input.starts_with("plan") || input == "broken" {
        commands.push(format!("request -v {input}"));
    }
    commands
}

#[test]
fn no_format_of_any_command_shows_a_planted_secret() -> Result<()> {
    if !has_programs(&["helm", "kustomize"]) {
        return Ok(());
    }
    let mut leaks = Vec::new();
    for (input, object, cause) in INPUTS {
        let folder = copy_of(input)?;
        folder
            .run(&format!("check {input} -v --cluster-domain=corp.local --format=json"))?
            .says(cause);
        for command in commands(input, object) {
            leaks.extend(
                folder.run(&command)?.leaks().map(|line| format!("{command}: {line:.300}")),
            );
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    Ok(())
}

#[test]
fn no_format_shows_a_secret_of_a_live_cluster() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (cluster, folder) = (Cluster::start(ClusterOptions::default())?, Folder::of(&[])?);
        cluster.kubectl(&["create", "namespace", "t"])?;
        cluster.kubectl(&[
            "create",
            "secret",
            "generic",
            "s",
            "--namespace=t",
            "--from-literal=a=CANARY",
        ])?;
        cluster.apply(&fs::read_to_string(planted().join("manifests/web.yaml"))?)?;
        let scans = REPORT_FORMATS.map(|format| format!("scan --helm-releases --format={format}"));
        let questions =
            ["text", "json"].map(|format| format!("why deploy/t/web --format={format}"));
        for command in scans.iter().chain(&questions) {
            let mut command =
                folder.command(&format!("{command} -v --cluster-domain=corp.local"))?;
            Ran::of(command.env("KUBECONFIG", cluster.kubeconfig("admin")))?
                .says("web")
                .keeps_secrets();
        }
        Ok(())
    })
}

#[test]
fn a_request_keeps_its_lines_and_references() -> Result<()> {
    let ran = copy_of("terraform")?.run("request terraform")?;
    let request: serde_json::Value = serde_json::from_str(&ran.stdout).context(ran.said.clone())?;
    let sent = request["files"]["terraform/main.tf"].as_str().context("main.tf is not sent")?;
    let written = fs::read_to_string(planted().join("terraform/main.tf"))?;
    assert_eq!(sent.lines().count(), written.lines().count());
    for (sent, written) in sent.lines().zip(written.lines()) {
        assert_eq!(sent.contains("var.region"), written.contains("var.region"), "{sent}");
        assert!(
            !written.starts_with("resource") || sent.split('{').next() == written.split('{').next(),
            "{sent}"
        );
    }
    ran.keeps_secrets();
    Ok(())
}
