//! An edit is made only if all that uses the file still builds, and differs by just that edit.

use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use waitknot_e2e::has_programs;

use super::{Folder, looped, release};

const BASE: &str = "base/r.yaml";
const APPENDS: &str = r#"{"op": "add", "path": "/spec/dependsOn/-", "value": {"name": "db"}}"#;
const RENAMES: &str = r#"{"op": "replace", "path": "/spec/dependsOn/1/name", "value": "db-prod"}"#;

fn after(name: &str, others: &[&str]) -> String {
    release(
        name,
        &format!(
            "  dependsOn:\n{}",
            others.iter().map(|one| format!("    - name: {one}\n")).collect::<String>()
        ),
    )
}

/// A base in which `a` comes after these, and `b` after `a`.
fn base(before_a: &[&str]) -> String {
    [
        after("a", before_a),
        after("b", &["a"]),
        release("db", ""),
        release("db-prod", ""),
        release("cache", ""),
    ]
    .join("---\n")
}

fn patches(operation: &str) -> String {
    format!("patches: [{{target: {{name: a}}, patch: '[{operation}]'}}]\n")
}

fn installer(name: &str, path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  path: ./{path}\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n"
    )
}

/// The overlays dev and prod, each with these lines more, on one base.
fn overlays(base: &str, dev: &str, prod: &str) -> Result<Option<Folder>> {
    let files = [
        (".git/HEAD", "ref: refs/heads/main\n".to_owned()),
        ("base/kustomization.yaml", "resources: [r.yaml]\n".to_owned()),
        (BASE, base.to_owned()),
        ("dev/kustomization.yaml", format!("resources: [../base]\n{dev}")),
        ("prod/kustomization.yaml", format!("resources: [../base]\n{prod}")),
    ];
    has_programs(&["kustomize"]).then(|| Folder::of(&files)).transpose()
}

/// The same, with a cluster for each.
fn clusters(base: &str, dev: &str, prod: &str) -> Result<Option<Folder>> {
    let Some(folder) = overlays(base, dev, prod)? else { return Ok(None) };
    for name in ["dev", "prod"] {
        let entry = format!("clusters/{name}");
        folder.write(
            &format!("{entry}/flux-system/gotk-sync.yaml"),
            installer("flux-system", &entry),
        )?;
        folder.write(&format!("{entry}/apps.yaml"), installer("apps", name))?;
    }
    Ok(Some(folder))
}

impl Folder {
    /// There is no patch, and `--fix` ends with this status. Neither so much as touches the base or its folder.
    fn leaves_the_base(&self, paths: &str, status: i32, reason: &str) -> Result<()> {
        let stamps = || {
            let stamp = |name| {
                fs::metadata(self.path(name)).map(|one| (one.ino(), one.ctime(), one.ctime_nsec()))
            };
            anyhow::Ok((stamp(BASE)?, stamp("base")?))
        };
        let before = stamps()?;
        let (diff, fix) = (
            self.run(&format!("check {paths} --diff"))?,
            self.run(&format!("check {paths} --fix"))?,
        );
        for (ran, status) in [(&diff, 1), (&fix, status)] {
            assert!(
                ran.status == Some(status) && ran.stderr.contains(reason),
                "{:?}: {}",
                ran.status,
                ran.stderr
            );
        }
        assert!(diff.stdout.is_empty() && stamps()? == before);
        Ok(())
    }
}

#[test]
fn an_edit_that_breaks_an_overlay_is_not_written_and_others_are() -> Result<()> {
    let Some(folder) = clusters(&base(&["b"]), "", &patches(APPENDS))? else { return Ok(()) };
    folder.leaves_the_base(".", 2, "the overlay prod no longer builds")?;

    folder.write("clusters/dev/own.yaml", looped("own"))?;
    assert_eq!(folder.run("check . --fix")?.status, Some(2));
    assert_eq!(
        (folder.text("clusters/dev/own.yaml")?, folder.text(BASE)?),
        (release("own", ""), base(&["b"]))
    );
    Ok(())
}

#[test]
fn an_edit_that_shifts_an_overlay_s_patch_is_not_written() -> Result<()> {
    let Some(folder) = clusters(&base(&["b", "db", "cache"]), "", &patches(RENAMES))? else {
        return Ok(());
    };
    folder.leaves_the_base(
        ".",
        2,
        "spec.dependsOn of HelmRelease apps/a would not be as intended in the overlay prod",
    )?;

    // The same patch does no harm to an edit further down the list.
    folder.write(BASE, base(&["cache", "db", "b"]))?;
    let ran = folder.run("check . --fix")?;
    assert_eq!(
        (ran.status, folder.text(BASE)?),
        (Some(0), base(&["cache", "db"])),
        "{}",
        ran.stderr
    );
    Ok(())
}

#[test]
fn an_installer_s_own_patch_counts_as_an_overlay_s_does() -> Result<()> {
    let Some(folder) = clusters(&base(&["b", "db", "cache"]), "", "")? else { return Ok(()) };
    folder
        .write("clusters/prod/apps.yaml", installer("apps", "prod") + "  " + &patches(RENAMES))?;
    folder.leaves_the_base(".", 2, "would not be as intended in clusters/prod")?;

    folder.write(BASE, base(&["b"]))?;
    folder
        .write("clusters/prod/apps.yaml", installer("apps", "prod") + "  " + &patches(APPENDS))?;
    folder.leaves_the_base(".", 2, "with the edit, Kustomization flux-system/apps fails to build")
}

#[test]
fn nothing_is_edited_while_a_cluster_cannot_be_read() -> Result<()> {
    let Some(folder) = clusters(&base(&["b"]), "", "patches: [{path: typo.yaml}]\n")? else {
        return Ok(());
    };
    folder.leaves_the_base(".", 1, "something that could use it was not read")?;

    folder.write("prod/kustomization.yaml", "resources: [../base]\n")?;
    folder.write("clusters/prod/apps.yaml", installer("apps", "prod") + "  oops: [\n")?;
    folder.leaves_the_base(".", 1, "something that could use it was not read")
}

#[test]
fn a_cluster_that_was_not_checked_keeps_its_base() -> Result<()> {
    let Some(folder) = clusters(&base(&["b"]), "", "")? else { return Ok(()) };
    for paths in ["clusters/dev", ". --entry clusters/dev"] {
        folder.leaves_the_base(
            paths,
            1,
            "clusters/prod/apps.yaml uses it too, and was not checked",
        )?;
    }
    fs::remove_dir_all(folder.path("clusters/prod"))?;
    assert_eq!(folder.run("check clusters/dev --fix")?.status, Some(0));
    Ok(())
}

#[test]
fn an_overlay_that_was_not_checked_is_built_all_the_same() -> Result<()> {
    let Some(folder) = overlays(&base(&["b"]), "", &patches(APPENDS))? else { return Ok(()) };
    folder.leaves_the_base(BASE, 2, "the overlay prod no longer builds")?;
    folder.write("waitknot.yaml", "exclude: [prod]\n")?;
    folder.leaves_the_base(".", 2, "the overlay prod no longer builds")?;
    fs::remove_file(folder.path("waitknot.yaml"))?;

    let is_healthy =
        r#"patches: [{target: {name: b}, patch: '[{"op": "remove", "path": "/spec/dependsOn"}]'}]"#;
    for (prod, status, reason) in [
        ("patches: [{path: typo.yaml}]\n", 1, "the overlay prod uses it, and does not build"),
        ("oops: [\n", 1, "prod/kustomization.yaml may use it too"),
        (is_healthy, 2, "the overlay prod would differ too"),
    ] {
        folder.write("prod/kustomization.yaml", format!("resources: [../base]\n{prod}"))?;
        folder.leaves_the_base("dev", status, reason)?;
    }
    folder.write("prod/kustomization.yaml", "resources: [../base]\n")?;
    assert_eq!(folder.run("check dev --fix")?.status, Some(0));
    Ok(())
}

#[test]
fn a_stray_file_and_a_chart_that_renders_at_random_do_not_stand_in_the_way() -> Result<()> {
    let Some(folder) = clusters(&base(&["b"]), "", "")?.filter(|_| has_programs(&["helm"])) else {
        return Ok(());
    };
    folder.write("notes/template.yaml", "apiVersion: v1\nkind: ConfigMap\n{% if x %}: [\n")?;
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: c, version: 0.1.0}\n")?;
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  p: x{{ randAlphaNum 20 }}\n";
    folder.write("chart/templates/secret.yaml", secret)?;
    let ran = folder.run("check . --fix")?;
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    assert_ne!(folder.text(BASE)?, base(&["b"]));
    Ok(())
}

#[test]
fn a_module_that_an_unchecked_root_calls_is_left_alone() -> Result<()> {
    let module = r#"resource "kubernetes_storage_class_v1" "zonal" {
  metadata { name = "zonal" }
  storage_provisioner = "example.org/disk"
  volume_binding_mode = "WaitForFirstConsumer"
}
resource "kubernetes_persistent_volume_claim_v1" "data" {
  metadata { name = "data" }
  spec { storage_class_name = "zonal" }
}
resource "kubernetes_deployment_v1" "app" {
  metadata { name = "app" }
  spec {
    template {
      spec {
        container { image = "app" }
        volume {
          persistent_volume_claim { claim_name = kubernetes_persistent_volume_claim_v1.data.metadata[0].name }
        }
      }
    }
  }
}
"#;
    let calls = |source: &str| format!("module \"app\" {{\n  source = \"{source}\"\n}}\n");
    let folder = Folder::of(&[
        (".git/HEAD", "ref: refs/heads/main\n".to_owned()),
        ("modules/app/main.tf", module.to_owned()),
        ("modules/stack/main.tf", calls("../app")),
        ("envs/dev/main.tf", calls("../../modules/stack")),
        ("envs/prod/main.tf", calls("../../modules/stack")),
    ])?;
    let ran = folder.run("check envs/dev --fix")?;
    assert!(ran.stderr.contains("envs/prod/main.tf calls its module too"), "{}", ran.stderr);
    assert_eq!((ran.status, folder.text("modules/app/main.tf")?), (Some(1), module.to_owned()));
    for paths in ["envs", "."] {
        folder.write("modules/app/main.tf", module)?;
        let ran = folder.run(&format!("check {paths} --fix"))?;
        assert!(
            ran.status == Some(0) && folder.text("modules/app/main.tf")? != module,
            "{}",
            ran.stderr
        );
    }
    Ok(())
}
