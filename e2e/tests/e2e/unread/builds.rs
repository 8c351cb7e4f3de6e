//! Builds that the controller would fail too.

use waitknot_e2e::has_programs;

use super::{CHART, Folder, PLAIN, knot, layer};

const ERROR: &[&str] = &["error failed-build"];
const WARNING: &[&str] = &["warning failed-build"];
const REMOTE: &str = "[remote \"origin\"]\n\turl = https://git.example.org/fleet\n";

fn application(source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop, namespace: argocd}}\nspec:
  source: {{repoURL: 'https://git.example.org/fleet', {source}}}\n"
    )
}

#[test]
fn a_missing_path_is_an_error_at_its_line() {
    let ran = Folder::flux(&[("aps/ok.yaml", PLAIN)]).check(".");
    ran.exits(1).finds(ERROR).prints("there is no folder ./apps");
    let finding = &ran.json()["findings"][0];
    assert_eq!(
        (&finding["file"], &finding["line"]),
        (&"clusters/prod/apps.yaml".into(), &6.into())
    );
}

#[test]
fn it_is_a_warning_where_the_controller_may_get_other_files() {
    for field in
        ["ref: {tag: v1}", "ref: {branch: release}", "include: [{repository: {name: apps}}]"]
    {
        let folder = Folder::flux(&[]);
        folder.sync_from(field);
        folder.check(".").exits(0).finds(WARNING);
    }
    for file in [
        (".gitmodules", "[submodule \"apps\"]\n\tpath = apps\n"),
        (".git/config", "[core]\n\tsparseCheckout = true\n"),
    ] {
        Folder::flux(&[file]).check(".").exits(0).finds(WARNING);
    }
}

#[test]
fn it_is_a_gap_where_the_path_is_unknown_or_nothing_applies_the_installer() {
    let folder =
        Folder::flux(&[("apps/ok.yaml", PLAIN), ("attic/old.yaml", &layer("old", "./apps/old"))]);
    folder.write("attic/older.yaml", &layer("older", "./apps"));
    folder.write("clusters/prod/more.yaml", &layer("more", "./apps/${STAGE}"));
    folder.check(".").exits(0).finds(&[]).has_gap("unresolved", "${STAGE}");
}

#[test]
fn flux_fails_on_yaml_that_is_no_manifest_unless_it_is_ignored() {
    let folder = Folder::flux(&[
        ("apps/ok.yaml", PLAIN),
        ("apps/values.yaml", "replicas: 1"),
        ("apps/none.yaml", "# none"),
    ]);
    folder.check(".").exits(1).finds(ERROR).prints("apps/values.yaml is no Kubernetes manifest");
    folder.write(".sourceignore", "values.yaml");
    folder.check(".").exits(0).finds(&[]);
}

#[test]
fn flux_refuses_the_doubled_keys_that_kustomize_does() {
    let folder = Folder::flux(&[("apps/map.yaml", &format!("{PLAIN}data:\n  a: b\n  a: c\n"))]);
    folder.check(".").exits(1).finds(ERROR).prints("apps/map.yaml:6: the key data.a is doubled");
    if has_programs(&["kustomize"]) {
        folder.write("apps/kustomization.yaml", "resources: [map.yaml]");
        folder.check(".").exits(1).finds(ERROR);
        folder.check("apps/map.yaml").exits(0);
        let delete = r#"{"$patch": "delete", "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ok", "namespace": "shop"}}"#;
        folder.write(
            "apps/kustomization.yaml",
            &format!("resources: [map.yaml]\npatches: [{{patch: '{delete}'}}]"),
        );
        folder.check(".").exits(0).finds(&[]);
        folder.write("apps/kustomization.yaml", "resources: [map.yaml]");
    }
    folder
        .write("apps/map.yaml", &PLAIN.replace("name: ok", "name: ok, annotations: {a: b, a: c}"));
    folder.check(".").exits(0).finds(&[]);
}

#[test]
fn a_missing_patch_fails_the_build_and_an_overlay_without_an_installer_cannot_pass() {
    if !has_programs(&["kustomize"]) {
        return;
    }
    let knot = knot();
    let files = [
        ("apps/kustomization.yaml", "resources: [r.yaml]\npatches: [{path: typo.yaml}]"),
        ("apps/r.yaml", &knot),
    ];
    Folder::flux(&files).check(".").exits(1).finds(ERROR).prints("typo.yaml");
    let plain = Folder::with(&files);
    plain.write("ok.yaml", PLAIN);
    plain.check(".").exits(2).has_gap("invalid", "typo.yaml");
}

#[test]
fn an_application_fails_for_sure_only_if_git_knows_its_repository() {
    let folder =
        Folder::with(&[("shop.yaml", &application("path: shop/prod")), (".git/config", REMOTE)]);
    folder.check(".").exits(1).finds(ERROR);
    folder.write(".git/config", "");
    folder.write("web.yaml", &application("path: web").replace("name: shop", "name: web"));
    folder.write("web/ok.yaml", PLAIN);
    folder.check(".").exits(0).finds(WARNING);
}

#[test]
fn argo_cd_takes_the_last_of_two_joined_documents_and_passes_over_foreign_yaml() {
    let joined = format!("{PLAIN}{}", PLAIN.replace("ok", "last"));
    let application = application("path: shop");
    let files =
        [("app.yaml", &*application), ("shop/all.yaml", &joined), ("shop/notes.yaml", "a: [")];
    Folder::with(&files)
        .check(".")
        .exits(0)
        .finds(&[])
        .complains("shop/all.yaml:4: the keys apiVersion, kind, metadata");
}

#[test]
fn a_missing_file_of_values_fails_unless_it_may_be_missing() {
    let folder = Folder::with(&[
        ("shop/Chart.yaml", CHART),
        ("shop/templates/ok.yaml", PLAIN),
        (".git/config", REMOTE),
    ]);
    folder.write("app.yaml", &application("path: shop, helm: {valueFiles: [prod.yaml]}"));
    folder.check(".").exits(1).finds(ERROR).prints("there is no file of values prod.yaml");
    if has_programs(&["helm"]) {
        folder.write(
            "app.yaml",
            &application(
                "path: shop, helm: {valueFiles: [prod.yaml], ignoreMissingValueFiles: true}",
            ),
        );
        folder.check(".").exits(0).finds(&[]);
    }
}
