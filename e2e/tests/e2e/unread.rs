//! What was not read never passes, and hides nothing beside it.

mod builds;
mod commands;
mod settings;
mod terraform;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use waitknot_e2e::{built, has_programs};

pub const PLAIN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ok, namespace: shop}\n";
pub const TORN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n";
pub const CHART: &str = "{apiVersion: v2, name: shop, version: 1.0.0}";

pub fn release(name: &str, after: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: shop}}\nspec:
  dependsOn: [{after}]\n  chart: {{spec: {{chart: {name}, sourceRef: {{kind: HelmRepository, name: charts}}}}}}\n"
    )
}

/// Two releases that wait for each other.
pub fn knot() -> String {
    format!("{}---\n{}", release("api", "{name: db}"), release("db", "{name: api}"))
}

pub fn layer(name: &str, path: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}\nspec:\n  path: {path}
  sourceRef: {{kind: GitRepository, name: flux-system}}\n"
    )
}

pub struct Folder(pub TempDir);

#[derive(Debug)]
pub struct Ran {
    status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A Flux repository whose Kustomization `apps` builds the folder of that name.
    pub fn flux(files: &[(&str, &str)]) -> Self {
        let folder = Self::with(files);
        folder.sync_from("ref: {branch: main}");
        folder.write("clusters/prod/apps.yaml", &layer("apps", "./apps"));
        folder
    }

    pub fn sync_from(&self, field: &str) {
        let source = format!(
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository
metadata: {{name: flux-system, namespace: flux-system}}\nspec:\n  url: https://git.example.org/fleet\n  {field}\n"
        );
        self.write(
            "clusters/prod/flux-system/gotk-sync.yaml",
            &(source + &layer("flux-system", "./clusters/prod")),
        );
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(built("waitknot").unwrap());
        command.current_dir(&self.0).args(arguments.split(' ')).env("KUBECONFIG", "/dev/null");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn check(&self, arguments: &str) -> Ran {
        self.run(&format!("check --format=json {arguments}"))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "{text}:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "{text}:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn has_gap(&self, kind: &str, text: &str) -> &Self {
        let is_it =
            |gap: &Value| gap["kind"] == kind && gap["message"].as_str().unwrap().contains(text);
        assert!(
            self.json()["gaps"].as_array().unwrap().iter().any(is_it),
            "{kind}, {text}: {}",
            self.stdout
        );
        self
    }

    /// Its errors and warnings, each as `severity rule`.
    #[track_caller]
    pub fn finds(&self, expected: &[&str]) -> &Self {
        let report = self.json();
        let loud = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["severity"] != "note");
        let named = |finding: &Value| {
            format!("{} {}", finding["severity"], finding["rule"]).replace('"', "")
        };
        assert_eq!(loud.map(named).collect::<Vec<_>>(), expected, "{}", self.stdout);
        self
    }
}

#[test]
fn a_manifest_that_does_not_parse_cannot_pass_and_hides_no_error() {
    let folder = Folder::with(&[("ok.yaml", PLAIN), ("torn.yaml", TORN)]);
    for paths in [".", "ok.yaml torn.yaml"] {
        folder.check(paths).exits(2).has_gap("invalid", "torn.yaml:3").complains("torn.yaml:3");
        folder
            .check(&format!("{paths} --allow-incomplete"))
            .exits(0)
            .has_gap("invalid", "torn.yaml:3");
    }
    folder.write("knot.yaml", &knot());
    for paths in [".", "torn.yaml knot.yaml"] {
        folder.check(paths).exits(1).finds(&["error wait-cycle"]).has_gap("invalid", "torn.yaml:3");
    }
    folder.check("torn.yaml --allow-incomplete").exits(2).has_gap("invalid", "torn.yaml:3");
    folder.check("ok.yaml absent.yaml --allow-incomplete").exits(2).complains("absent.yaml");
}

#[test]
fn templates_and_other_programs_files_are_gaps_and_no_failures() {
    let template = format!("{PLAIN}data:\n{{{{- range .keys }}}}\n  a: b\n{{{{- end }}}}\n");
    let folder = Folder::with(&[
        ("ok.yaml", PLAIN),
        ("map.yaml", &template),
        ("tsconfig.json", "{\"a\": [}"),
    ]);
    folder.check(".").exits(0).has_gap("unsupported", "map.yaml").has_gap("stray", "tsconfig.json");
    folder.check(". --fail-on gap").exits(1).complains("--fail-on gap");
    folder.check("ok.yaml --fail-on gap").exits(0);
}

#[test]
fn beside_an_entry_point_only_what_is_applied_or_may_start_a_cluster_must_parse() {
    let folder = Folder::flux(&[("apps/ok.yaml", PLAIN), ("attic/torn.yaml", TORN)]);
    folder.check(".").exits(0).has_gap("stray", "attic/torn.yaml:3");
    folder.write("clusters/test/apps.yaml", &(layer("apps", "./apps") + "  wait: [\n"));
    folder.check(".").exits(2).has_gap("invalid", "clusters/test/apps.yaml");
    folder.write("clusters/test/apps.yaml", "");
    folder.write("apps/torn.yaml", TORN);
    folder.check(".").exits(2).has_gap("invalid", "apps/torn.yaml:3");
}

#[test]
fn a_missing_program_cannot_pass() {
    let folder = Folder::with(&[
        ("ok.yaml", PLAIN),
        ("chart/Chart.yaml", CHART),
        ("chart/templates/a.yaml", PLAIN),
    ]);
    let without_programs = |folder: &Folder| {
        Ran::of(
            folder
                .command("check . --format=json")
                .env("PATH", "")
                .env_remove("WAITKNOT_KUSTOMIZE"),
        )
    };
    without_programs(&folder).exits(2).has_gap("missing-program", "helm");
    let repository = Folder::flux(&[
        ("apps/kustomization.yaml", "resources: []"),
        ("clusters/prod/knot.yaml", &knot()),
    ]);
    without_programs(&repository)
        .exits(1)
        .finds(&["error wait-cycle"])
        .has_gap("missing-program", "kustomize");
    if has_programs(&["helm"]) {
        folder.check(".").exits(0);
    }
}

#[test]
fn among_charts_a_library_and_a_missing_dependency_fail_nothing_unless_named() {
    if !has_programs(&["helm"]) {
        return;
    }
    let with = |more: &str| CHART.replace('}', &format!(", {more}}}"));
    let folder = Folder::with(&[
        ("shop/Chart.yaml", CHART),
        ("shop/templates/a.yaml", PLAIN),
        ("common/Chart.yaml", &with("type: library")),
        (
            "all/Chart.yaml",
            &with(
                "dependencies: [{name: db, version: 1.0.0, repository: 'oci://example.invalid'}]",
            ),
        ),
    ]);
    folder.check(".").exits(0).has_gap("remote", "includes the chart db");
    folder.check("shop all").exits(2).has_gap("invalid", "includes the chart db");
    folder.write("shop/templates/b.yaml", "{{ fail \"give a host\" }}");
    folder.write("ok.yaml", PLAIN);
    folder.check(".").exits(2).has_gap("invalid", "give a host");
}

#[test]
fn a_named_file_of_values_or_variables_must_exist() {
    let folder = Folder::with(&[("ok.yaml", PLAIN), ("chart/Chart.yaml", CHART)]);
    for (flag, path) in
        [("-f", "."), ("-f", "ok.yaml"), ("--var-file", "ok.yaml"), ("--juju-status", "ok.yaml")]
    {
        folder
            .check(&format!("{path} {flag} typo --allow-incomplete"))
            .exits(2)
            .complains("typo: No such file");
    }
}

#[test]
fn a_missing_separator_is_named_and_other_doubled_keys_pass_as_with_kubectl() {
    let label = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n  labels: {a: b, a: c}\n";
    let folder =
        Folder::with(&[("joined/all.yaml", &knot().replace("---\n", "")), ("label.yaml", label)]);
    let named = "joined/all.yaml:7: the keys apiVersion, kind, metadata, spec are doubled";
    for path in ["joined", "joined/all.yaml"] {
        folder.check(path).exits(2).has_gap("invalid", named);
        folder.check(&format!("{path} --installer kubectl")).exits(0).complains(named);
    }
    folder.run("admit joined").exits(2).prints(named);
    folder.check("label.yaml --fail-on gap").exits(0);
}

#[test]
fn an_installer_that_is_not_understood_is_a_gap() {
    let chart =
        "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: mesh, namespace: shop}\n";
    let folder = Folder::with(&[("mesh.yaml", chart)]);
    folder.check(".").exits(0).has_gap("unknown-installer", "HelmChart shop/mesh");
}

#[test]
fn the_summary_counts_the_installers_whose_content_was_read() {
    let folder = Folder::flux(&[("apps/api.yaml", &release("api", "")), ("empty/README", "")]);
    folder.write("clusters/prod/empty.yaml", &layer("empty", "./empty"));
    folder.run("check .").exits(0).prints("Read the content of 3 of 4 installers; --fetch brings");
    assert_eq!(
        folder.check(".").json()["coverage"]["content"],
        serde_json::json!({"installers": 4, "read": 3})
    );
}

#[test]
fn a_sourceignore_pattern_for_folders_leaves_a_file_of_that_name() {
    let folder = Folder::flux(&[("apps/old/knot.yaml", &knot())]);
    for (patterns, is_applied) in [
        ("knot.yaml/", true),
        ("old/", false),
        ("/old", true),
        ("/*\n!/clusters", false),
        ("/*\n!/clusters\n!/apps/old", true),
    ] {
        folder.write(".sourceignore", patterns);
        let cluster = &folder.check(".").json()["coverage"]["installs"][0];
        assert_eq!(cluster["installers"]["HelmRelease"] == 2, is_applied, "{patterns}");
    }
}
