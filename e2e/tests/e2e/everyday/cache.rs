//! The cache of kustomize's builds.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;
use waitknot_e2e::has_programs;

use crate::unread::{Folder, PLAIN, Ran, knot};

/// Counts its builds, and says that it is of the version in `VERSION`.
const COUNTING: &str = "#!/bin/sh\n[ \"$1\" = version ] && exec echo \"$VERSION\"\necho >>\"$0.log\"\nexec kustomize \"$@\"\n";

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let program = home.path().join("counting");
        fs::write(&program, COUNTING).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        Self(home)
    }

    /// The report, and how many builds it took.
    fn check(&self, folder: &Folder, flags: &str, version: &str) -> (String, usize) {
        let log = self.0.path().join("counting.log");
        fs::write(&log, "").unwrap();
        let mut command = folder.command(&format!("check --format=json {flags}"));
        command.env("XDG_CACHE_HOME", self.0.path()).env("VERSION", version);
        let ran = Ran::of(command.env("WAITKNOT_KUSTOMIZE", self.0.path().join("counting")));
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
        ("b/kustomization.yaml", "resources: [all.yaml]"),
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
