//! The flags and settings of `check` that fit it into a team's routine.

mod accepting;
mod cache;
mod charts;
mod manual;
mod output;
mod progress;

use std::process::Command;

use crate::unread::{Folder, knot, layer};

fn git(folder: &Folder, arguments: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"];
    let mut command = Command::new("git");
    command.current_dir(&folder.0).env("GIT_CONFIG_GLOBAL", "/dev/null").args(identity);
    waitknot_e2e::run(command.args(arguments.split(' '))).unwrap();
}

#[test]
fn what_git_ignores_is_read_only_if_it_is_named_or_an_installer_applies_it() {
    let folder =
        Folder::flux(&[("out/knot.yaml", &knot()), ("apps/README", ""), (".gitignore", "out/\n")]);
    folder.check(".").finds(&["error wait-cycle"]);
    git(&folder, "init");
    folder.check(".").exits(0).finds(&[]).has_gap("excluded", "out is ignored by Git");
    folder.check("out").exits(1).finds(&["error wait-cycle"]);
    folder.write("clusters/prod/apps.yaml", &layer("apps", "./out"));
    folder.check(".").exits(1).prints("\"wait-cycle\"");
}

#[test]
fn one_cluster_is_chosen_by_the_end_of_its_name() {
    let folder = Folder::flux(&[("apps/knot.yaml", &knot()), ("empty/README", "")]);
    folder.write(
        "clusters/test/flux-system/gotk-sync.yaml",
        &layer("flux-system", "./clusters/test"),
    );
    folder.check("--cluster prod").exits(1).prints("\"wait-cycle\"");
    folder.check("--cluster test").exits(0).finds(&[]);
    folder.check("--cluster qa").exits(2).complains("clusters/prod, clusters/test");
}
