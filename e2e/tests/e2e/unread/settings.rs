//! `waitknot.yaml` without a flag, and `exclude`.

use super::{Folder, PLAIN, Ran, TORN, knot};

const LENIENT: &str = "rules: {wait-cycle: warning}";

#[test]
fn the_settings_at_the_top_of_the_folder_or_the_checkout_are_read_and_named() {
    let folder =
        Folder::with(&[("apps/knot.yaml", &knot()), ("waitknot.yaml", LENIENT), ("other", "{}")]);
    folder.run("check .").exits(0).prints("Settings are from waitknot.yaml.");
    assert_eq!(folder.check(".").json()["coverage"]["settings"], "waitknot.yaml");
    folder.run("why hr/api .").exits(0).prints("waitknot.yaml");
    folder.run("admit .").exits(0).prints("waitknot.yaml");
    folder.run("check . --config other").exits(1);
    folder.run("check apps").exits(1);

    folder.write(".git/HEAD", "");
    folder.run("check apps/knot.yaml").exits(0);
    let below = Ran::of(folder.command("check .").current_dir(folder.0.path().join("apps")));
    below.exits(0).prints("Settings are from ../waitknot.yaml.");
    folder.write("apps/waitknot.yaml", "rules: {}");
    folder.run("check apps").exits(1).prints("Settings are from apps/waitknot.yaml.");
}

#[test]
fn a_manifest_of_that_name_is_no_settings_and_a_mistake_in_them_is_refused() {
    let folder = Folder::with(&[("waitknot.yaml", &knot()), ("ok.yaml", PLAIN)]);
    folder.check(".").exits(1).finds(&["error wait-cycle"]);
    folder.write("waitknot.yaml", "\nrule: {}");
    folder.check(".").exits(2).complains("waitknot.yaml:2: rule: unknown key");
}

#[test]
fn what_is_excluded_is_a_gap_unless_it_is_named() {
    let folder = Folder::with(&[
        ("ok.yaml", PLAIN),
        ("docs/knot.yaml", &knot()),
        ("a/torn.yaml", TORN),
        ("old/main.tf", "resource {"),
        ("waitknot.yaml", "exclude: [/docs, torn.*, old/]"),
        (".git/HEAD", ""),
    ]);
    let ran = folder.check(". --fail-on gap");
    ran.exits(0)
        .has_gap("excluded", "docs")
        .has_gap("excluded", "a/torn.yaml")
        .has_gap("excluded", "old");
    folder.run("admit . --format=json").exits(0).has_gap("excluded", "docs");
    folder.check("docs").exits(1);
    folder.check("ok.yaml a/torn.yaml").exits(2);

    folder.write(".github/lint.yaml", "exclude: [/a, /old, '*.yaml', '!/docs/*.yaml']");
    folder.check(". --config .github/lint.yaml").exits(1).has_gap("excluded", "ok.yaml");
    folder.write("waitknot.yaml", "exclude: ['{a']");
    folder.check(".").exits(2).complains("waitknot.yaml: exclude");
}

#[test]
fn an_installer_whose_files_are_excluded_is_unread_and_does_not_fail() {
    let folder = Folder::flux(&[("waitknot.yaml", "exclude: [apps/]")]);
    folder.check(".").exits(0).finds(&[]).has_gap("excluded", "apps");
    folder.write("apps/knot.yaml", &knot());
    folder.write("apps/torn.yaml", TORN);
    folder.run("check .").exits(0).prints("Read the content of 1 of 2 installers");
    folder.write("waitknot.yaml", "exclude: [torn.yaml]");
    folder.check(".").exits(1).finds(&["error wait-cycle"]).has_gap("excluded", "apps/torn.yaml");
}
