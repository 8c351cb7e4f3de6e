//! Running helm and kustomize less: the cache, and builds that share a run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;
use waitknot_e2e::{find_program, has_programs};

use crate::unread::{CHART, Folder, PLAIN, Ran, knot, layer, release};

/// Counts its builds, says that it is of the version in `VERSION`, and with `ALONE` refuses to run several.
const COUNTING: &str = r#"#!/bin/sh
[ "$1" = version ] && exec echo "$VERSION"
[ -n "$ALONE" ] && grep -qrs ValueAddTransformer "$4" && exit 3
echo >>"$XDG_CACHE_HOME/log"
exec PROGRAM "$@"
"#;

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        for (name, real) in
            ["helm", "kustomize"].into_iter().filter_map(|name| Some((name, find_program(name)?)))
        {
            let program = home.path().join(name);
            fs::write(&program, COUNTING.replace("PROGRAM", &format!("'{}'", real.display())))
                .unwrap();
            fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self(home)
    }

    /// The report, and how many runs of a program it took.
    fn check(&self, folder: &Folder, flags: &str, version: &str) -> (String, usize) {
        self.run(folder.command(&format!("check --format=json {flags}")).env("VERSION", version))
    }

    fn run(&self, command: &mut std::process::Command) -> (String, usize) {
        let (home, log) = (self.0.path(), self.0.path().join("log"));
        fs::write(&log, "").unwrap();
        command.env("PATH", format!("{}:{}", home.display(), std::env::var("PATH").unwrap()));
        let ran = Ran::of(command.env("XDG_CACHE_HOME", home).env_remove("WAITKNOT_KUSTOMIZE"));
        (ran.stdout, fs::read(log).unwrap().len())
    }

    fn entries(&self) -> Vec<std::path::PathBuf> {
        let entries = fs::read_dir(self.0.path().join("waitknot/builds")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

#[test]
fn only_what_changed_is_built_again_and_the_report_is_that_of_no_cache() {
    if !has_programs(&["kustomize"]) {
        return;
    }
    let overlay = "{resources: [all.yaml], patches: [{path: patch.yaml, target: {name: db}}]}";
    let folder = Folder::with(&[
        ("a/kustomization.yaml", overlay),
        ("a/all.yaml", &knot()),
        ("a/patch.yaml", "- {op: add, path: /spec/interval, value: 1m}"),
        ("b/kustomization.yaml", "{resources: [all.yaml], namePrefix: b-}"),
        ("b/all.yaml", PLAIN),
    ]);
    let home = Home::new();
    let (fresh, builds) = home.check(&folder, "--no-cache", "v1");
    assert!(fresh.contains("wait-cycle") && builds == 2 && home.entries().is_empty(), "{fresh}");
    for (version, builds) in [("v1", 2), ("v1", 0), ("v2", 2), ("(devel)", 2), ("(devel)", 2)] {
        assert_eq!(home.check(&folder, ".", version), (fresh.clone(), builds), "{version}");
    }
    home.entries().iter().for_each(|entry| fs::write(entry, [b' '; 100]).unwrap());
    assert_eq!(home.check(&folder, ".", "v1"), (fresh, 2));

    folder.write("a/patch.yaml", "- {op: remove, path: /spec/dependsOn}");
    let (fixed, _) = home.check(&folder, "--no-cache", "v1");
    assert!(!fixed.contains("wait-cycle"), "{fixed}");
    assert_eq!(home.check(&folder, ".", "v1"), (fixed, 1));
}

#[test]
fn runs_side_by_side_share_a_cache_that_is_private_and_bounded() {
    if !has_programs(&["kustomize"]) {
        return;
    }
    let overlay = |prefix: &str| format!("{{resources: [all.yaml], namePrefix: {prefix}}}");
    let folder = Folder::with(&[("kustomization.yaml", &overlay("a-")), ("all.yaml", PLAIN)]);
    let home = Home::new();
    let (fresh, _) = home.check(&folder, "--no-cache", "v1");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(home.check(&folder, ".", "v1").0, fresh));
        }
    });
    assert_eq!(home.check(&folder, ".", "v1"), (fresh, 0));
    let [entry] = &home.entries()[..] else { panic!("{:?}", home.entries()) };
    assert_eq!(entry.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);

    fs::File::create(entry).unwrap().set_len(257 << 20).unwrap();
    folder.write("kustomization.yaml", &overlay("b-"));
    home.check(&folder, ".", "v1");
    assert!(!entry.exists() && home.entries().len() == 1, "{:?}", home.entries());
}

#[test]
fn a_build_with_a_secret_is_not_kept() {
    if !has_programs(&["kustomize"]) {
        return;
    }
    for (generator, kept) in [("secretGenerator", 0), ("configMapGenerator", 1)] {
        let overlay = format!("{generator}: [{{name: login, literals: [a=b]}}]");
        let (folder, home) = (Folder::with(&[("kustomization.yaml", &overlay)]), Home::new());
        assert_eq!((home.check(&folder, ".", "v1").1, home.entries().len()), (1, kept));
    }
}

#[test]
fn a_chart_is_rendered_again_when_anything_that_helm_reads_has_changed() {
    if !has_programs(&["helm"]) {
        return;
    }
    let template = release("api", r#"{name: {{ .Files.Get "files/after" }}{{ .Values.suffix }} }"#);
    let files = [("Chart.yaml", CHART), ("templates/api.yaml", &template), ("files/after", "api")];
    let (folder, home) = (Folder::with(&files), Home::new());
    let compare = |flags: &str, has_knot: bool, runs: usize| {
        let (fresh, _) = home.check(&folder, &format!("--no-cache {flags}"), "v1");
        assert_eq!(fresh.contains("wait-cycle"), has_knot, "{fresh}");
        assert_eq!(home.check(&folder, flags, "v1"), (fresh, runs));
    };
    compare(".", true, 1);
    compare(".", true, 0);
    folder.write("other.yml", "suffix: i");
    folder.write("files/after", "ap");
    compare(".", false, 1);
    compare(". --values other.yml", true, 1);

    let kept = home.entries().len();
    folder.write("templates/login.yaml", &PLAIN.replace("ConfigMap", "Secret"));
    compare(".", false, 1);
    assert_eq!(home.entries().len(), kept);
}

/// Each overlay has a pod that needs its ConfigMap, and so shows in the report whether kustomize kept the two together.
#[test]
fn builds_that_share_a_run_give_what_each_gives_alone() {
    if !has_programs(&["kustomize"]) {
        return;
    }
    let app = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}
spec: {template: {spec: {containers: [{name: app, envFrom: [{configMapRef: {name: ok}}]}]}}}\n";
    let patch = |kind: &str, patch: &str| {
        format!("patches: [{{target: {{kind: {kind}}}, patch: '{patch}'}}]")
    };
    let merged = "{kind: Deployment, metadata: {name: app}, spec: {template: {spec: {containers: [{name: app, image: x}]}}}}";
    let mut overlays = vec![
        "namePrefix: new-".to_owned(),
        "configMapGenerator: [{name: ok, behavior: merge, literals: [a=b]}]".to_owned(),
        patch("ConfigMap", "[{op: replace, path: /metadata/name, value: renamed}]"),
        patch("ConfigMap", "[{op: remove, path: /absent}]"),
        patch("ConfigMap", "{$patch: delete, kind: ConfigMap, metadata: {name: ok}}"),
        patch("Deployment", merged),
        patch("Deployment", merged),
    ];
    overlays.extend((0..20).map(|number| format!("commonAnnotations: {{number: n{number}}}")));
    let all = format!("{app}---\n{}---\n{}", PLAIN.replace(", namespace: shop", ""), knot());
    let folder = Folder::flux(&[
        ("base/all.yaml", &all),
        ("base/kustomization.yaml", "resources: [all.yaml]"),
    ]);
    let mut layers = String::new();
    for (number, overlay) in overlays.iter().enumerate() {
        let own = format!("resources: [../../base]\nnamespace: n{number}\n{overlay}");
        folder.write(&format!("apps/{number}/kustomization.yaml"), &own);
        layers += &layer(&format!("app-{number}"), &format!("./apps/{number}"));
    }
    folder.write("clusters/prod/apps.yaml", &layers);

    let check = |alone: &str| {
        let mut command = folder.command("check --format=json --no-cache -v");
        Home::new().run(command.env("ALONE", alone).env("RAYON_NUM_THREADS", "1"))
    };
    let ((shared, few), (alone, many)) = (check(""), check("1"));
    assert_eq!(shared, alone);
    assert!(few < many * 2 / 3, "{few} runs, and {many} alone");
    let lacking: Vec<&str> = shared.lines().filter(|line| line.contains("ConfigMap")).collect();
    assert!(lacking.iter().any(|line| line.contains("n4/ok")), "{lacking:#?}");
    assert!(lacking.iter().all(|line| !line.contains("n2/ok")), "{lacking:#?}");
    assert!(shared.contains("failed-build") && shared.matches("\"wait-cycle\"").count() > 20);
}
