//! Ignores, `provided`, and a commit as the baseline.

use super::git;
use crate::unread::{Folder, PLAIN, TORN, knot, release};

fn second_knot() -> String {
    format!("{}---\n{}", release("web", "{name: cache}"), release("cache", "{name: web}"))
}

#[test]
fn a_setting_ignores_one_finding_which_is_still_counted() {
    let folder = Folder::with(&[("a.yaml", &knot()), ("b.yaml", &second_knot())]);
    let ignore = |fields: &str| folder.write("waitknot.yaml", &format!("ignore: [{{{fields}}}]"));
    ignore("rule: wait-cycle, object: HelmRelease/shop/db, reason: db is moving out");
    let ran = folder.check(".");
    ran.exits(1).finds(&["error wait-cycle"]);
    assert_eq!(ran.json()["coverage"]["ignored"][0]["reason"], "db is moving out");
    folder.run("check a.yaml --config waitknot.yaml").exits(0).prints("0 notes, 1 ignored.");
    assert!(!folder.run("check --diff").stdout.contains("a.yaml"));

    ignore("rule: wait-cycle, object: HelmRelease/cahe, reason: r");
    folder
        .check("b.yaml --config waitknot.yaml")
        .exits(1)
        .complains("did you mean HelmRelease/cache?");
    ignore("rule: wait-cylce, object: HelmRelease/db, reason: r");
    folder.check(".").exits(2).complains("waitknot.yaml:1").complains("did you mean wait-cycle?");
    ignore("rule: wait-cycle, object: HelmRelease/db");
    folder.check(".").exits(2).complains("missing field `reason`");
}

#[test]
fn a_comment_ignores_a_finding_through_its_own_document_only() {
    let folder = Folder::with(&[]);
    let write = |comment: &str| {
        let text = format!("# waitknot.dev/ignore: {comment}\n{}---\n{}", knot(), second_knot());
        folder.write("a.yaml", &text);
    };
    write("wait-cycle -- db is moving out");
    let ran = folder.check(".");
    ran.exits(1).finds(&["error wait-cycle"]).prints("db is moving out");
    assert_eq!(ran.stderr, "");
    for (comment, complaint) in [
        ("wait-cycle", "needs a reason"),
        ("wait-cylce -- r", "did you mean wait-cycle?"),
        ("hook-order -- r", "there is no hook-order finding here"),
    ] {
        write(comment);
        folder
            .check(".")
            .finds(&["error wait-cycle"; 2])
            .complains("a.yaml:1: ")
            .complains(complaint);
    }
}

#[test]
fn a_provided_entry_that_nothing_names_is_pointed_out() {
    let folder =
        Folder::with(&[("a.yaml", PLAIN), ("waitknot.yaml", "provided: ['namespace:shops']")]);
    folder.check(".").exits(0).complains("namespace:shops; did you mean shop?");
    folder.write("waitknot.yaml", "provided: [dns, 'namespace:shop']");
    assert_eq!(folder.check(".").stderr, "");
}

#[test]
fn a_git_ref_is_a_baseline_and_the_checkout_stays_as_it_is() {
    let folder = Folder::flux(&[("apps/a.yaml", &knot())]);
    folder.write("waitknot.yaml", "rules: {missing-object: 'off'}");
    ["init", "add .", "commit -m first", "branch before"]
        .iter()
        .for_each(|words| git(&folder, words));
    folder.check("--baseline before").exits(0).prints("\"inBaseline\": true");
    folder.write("apps/b.yaml", &second_knot());
    git(&folder, "add .");
    let index = || std::fs::read(folder.0.path().join(".git/index")).unwrap();
    let staged = index();
    folder
        .run("check --baseline HEAD")
        .exits(1)
        .prints("cache and web")
        .prints("1 in the baseline");
    folder.check("apps/b.yaml --baseline HEAD").exits(1);
    assert_eq!(index(), staged);
    folder.check("--baseline nowhere").exits(2).complains("nowhere is no Git ref here");
}

#[test]
fn exit_zero_passes_findings_but_not_what_was_unread() {
    let folder = Folder::with(&[("a.yaml", &knot())]);
    folder.check("--exit-zero").exits(0).finds(&["error wait-cycle"]);
    folder.write("torn.yaml", TORN);
    folder.check("--exit-zero").exits(2);
}
