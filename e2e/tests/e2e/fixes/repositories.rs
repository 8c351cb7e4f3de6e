//! Fixes through kustomize.

use anyhow::Result;
use waitknot_e2e::has_programs;

use super::{Folder, looped, release};

const PATCH_HEAD: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: api, namespace: apps}\n";

/// Two clusters whose overlays use one base. `staging` is more for that one's kustomization.
fn repository(base: &str, staging: &str, patch: &str) -> Result<Option<Folder>> {
    let entry = |cluster: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
             metadata: {{name: apps, namespace: flux-system}}\n\
             spec: {{path: ./apps/{cluster}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
        )
    };
    let files = [
        ("clusters/production/apps.yaml", entry("production")),
        ("clusters/staging/apps.yaml", entry("staging")),
        ("apps/base/kustomization.yaml", "resources: [api.yaml]\n".to_owned()),
        ("apps/base/api.yaml", base.to_owned()),
        (
            "apps/production/kustomization.yaml",
            "resources: [../base]\ncommonAnnotations: {team: a}\n".to_owned(),
        ),
        ("apps/staging/kustomization.yaml", format!("resources: [../base]\n{staging}")),
        ("apps/staging/patch.yaml", format!("{PATCH_HEAD}{patch}")),
    ];
    has_programs(&["kustomize"]).then(|| Folder::of(&files)).transpose()
}

const PATCHED: &str = "patches: [{path: patch.yaml}]\n";

#[test]
fn a_base_is_edited_once_when_every_cluster_needs_the_edit() -> Result<()> {
    let Some(folder) = repository(&looped("api"), PATCHED, "spec: {interval: 1m}\n")? else {
        return Ok(());
    };
    let ran = folder.run("check . --fix")?;
    assert!(
        ran.status == Some(0) && ran.stderr.matches("fixed error").count() == 2,
        "{}",
        ran.stderr
    );
    assert_eq!(folder.text("apps/base/api.yaml")?, release("api", ""));
    Ok(())
}

#[test]
fn a_base_that_another_cluster_relies_on_is_refused() -> Result<()> {
    let base = release("api", "  dependsOn: [{name: db}]\n");
    let Some(folder) = repository(&base, "", "")? else { return Ok(()) };
    std::fs::write(
        folder.path("apps/staging/kustomization.yaml"),
        "resources: [../base, patch.yaml]\n",
    )?;
    std::fs::write(folder.path("apps/staging/patch.yaml"), release("db", ""))?;
    folder.refuses("apps/base/api.yaml", "2 objects are built from these lines")
}

#[test]
fn a_list_that_one_patch_file_gives_is_edited_there_and_stays_a_list() -> Result<()> {
    let patch = "spec:\n  dependsOn:\n    - name: api\n";
    let Some(folder) = repository(&release("api", ""), PATCHED, patch)? else { return Ok(()) };
    let ran = folder.run("check . --fix")?;
    assert_eq!(
        folder.text("apps/staging/patch.yaml")?,
        format!("{PATCH_HEAD}spec:\n  dependsOn: []\n"),
        "{}",
        ran.stderr
    );
    Ok(())
}

/// An overlay's JSON patch that has the release depend on itself.
const LOOPING: &str = "\
patches:
  - target: {kind: HelmRelease}
    patch: |
      - {op: add, path: /spec/dependsOn, value: [{name: api}]}
";

#[test]
fn a_field_that_an_overlay_changes_is_refused() -> Result<()> {
    let Some(folder) = repository(&release("api", ""), LOOPING, "")? else { return Ok(()) };
    std::fs::remove_dir_all(folder.path("clusters/production"))?;
    std::fs::remove_dir_all(folder.path("apps/production"))?;
    folder.refuses("apps/base/api.yaml", "an overlay's patch")
}

#[test]
fn an_edit_that_an_overlay_undoes_is_not_written() -> Result<()> {
    let Some(folder) = repository(&looped("api"), LOOPING, "")? else { return Ok(()) };
    let ran = folder.run("check . --fix")?;
    assert!(
        ran.status == Some(2) && ran.stderr.contains("with the edit, a check finds error"),
        "{}",
        ran.stderr
    );
    assert_eq!(folder.text("apps/base/api.yaml")?, looped("api"));
    Ok(())
}
