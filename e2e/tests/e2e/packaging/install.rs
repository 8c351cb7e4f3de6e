//! The ways out of the checkout: a registry, the release archive and `cargo install`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;
use waitknot_e2e::{Registry, built, has_programs, isolated, modules, program, repository, run};

use super::{VERSION, items, parse};

#[test]
fn what_make_push_uploads_comes_back_byte_for_byte() -> Result<()> {
    if !has_programs(Registry::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (registry, folder) = (Registry::start()?, tempfile::tempdir()?);
        let (host, pushed) = (registry.host(), registry.make_push()?);
        let oras = |arguments: &[&str]| {
            run(registry.client("oras")?.current_dir(&folder).args(arguments).arg("--plain-http"))
        };
        assert_eq!(pushed.lines().count(), modules()?.len() + 1, "{pushed}");
        for (module, by_digest) in modules()?.iter().zip(pushed.lines()) {
            let (file, by_tag) =
                (format!("waitknot-{module}.wasm"), format!("{host}/waitknot-{module}:v{VERSION}"));
            oras(&["pull", by_digest])?;
            assert!(
                fs::read(folder.path().join(&file))? == fs::read(built(&file)?)?,
                "{file} came back changed"
            );

            let manifest: Value = serde_json::from_str(&oras(&["manifest", "fetch", &by_tag])?)?;
            assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v1+json");
            let layers: Vec<_> =
                items(&manifest["layers"]).map(|layer| &layer["mediaType"]).collect();
            assert_eq!(layers, ["application/vnd.wasm.content.layer.v1+wasm"]);
            let title = "io.kubewarden.policy.title";
            let metadata = parse(&format!("policies/{module}/metadata.yml"))?;
            assert_eq!(manifest["annotations"][title], metadata["annotations"][title]);
            assert!(
                manifest["annotations"].get("io.kubewarden.policy.usage").is_none(),
                "it has several lines"
            );
        }

        // The pushed chart needs no values.
        let chart = format!("oci://{host}/charts/waitknot");
        let rendered = run(registry.client("helm")?.args([
            "template",
            "--plain-http",
            "--version",
            VERSION,
            &chart,
        ]))?;
        assert!(
            rendered.contains(&format!("registry://{host}/waitknot-admission:v{VERSION}")),
            "{rendered}"
        );
        Ok(())
    })
}

#[test]
fn a_push_without_a_sound_registry_is_refused() -> Result<()> {
    for registry in ["", "--help", "https://example.org", "example.org/a b", "example.org/Upper"] {
        let output = Command::new(repository().join("scripts/push")).arg(registry).output()?;
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains("REGISTRY must be"),
            "{registry}: {message}"
        );
    }
    Ok(())
}

#[test]
fn the_release_archive_works_outside_the_checkout() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let archive = run(Command::new(repository().join("scripts/archive")).arg(folder.path()))?;
    let name =
        archive.trim().strip_suffix(".tar.gz").expect("the script prints the archive's path");
    run(Command::new("tar").current_dir(&folder).args(["-xzf", archive.trim()]))?;
    if has_programs(&["sha256sum"]) {
        run(program("sha256sum")?
            .current_dir(&folder)
            .args(["--check", &format!("{name}.tar.gz.sha256")]))?;
    }

    let unpacked = Path::new(name);
    let waitknot = unpacked.join("dist/waitknot");
    catches_the_relay_knot(&waitknot, unpacked, &["check"])?;
    catches_the_relay_knot(
        &waitknot,
        unpacked,
        &["admit", "--module=dist/waitknot-admission.wasm"],
    )?;
    for module in modules()? {
        assert!(unpacked.join(format!("dist/waitknot-{module}.wasm")).is_file());
    }
    if has_programs(&["helm"]) {
        let mut helm = program("helm")?;
        helm.current_dir(unpacked).args([
            "template",
            "policies/chart",
            "--namespace=gatekeeper-system",
        ]);
        assert!(
            run(helm.arg("--set=engine=gatekeeper,registry=localhost:5000"))?
                .contains("package waitknot")
        );
    }
    Ok(())
}

/// It installs the last commit. With `CARGO_TARGET_DIR` set, it reuses what is built there.
#[test]
#[ignore = "builds the whole program once more"]
fn cargo_install_from_git_works_outside_the_checkout() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let url = format!("file://{}", repository().canonicalize()?.display());
    let mut cargo = Command::new(env!("CARGO"));
    run(cargo.current_dir(&folder).args([
        "install",
        "--locked",
        "--root=.",
        "--git",
        &url,
        "waitknot-cli",
    ]))?;
    run(Command::new("cp").arg("-R").arg(repository().join("examples")).arg(folder.path()))?;
    catches_the_relay_knot(&folder.path().join("bin/waitknot"), folder.path(), &["check"])
}

pub fn catches_the_relay_knot(waitknot: &Path, folder: &Path, arguments: &[&str]) -> Result<()> {
    for (example, status) in [("examples/relay/broken", 1), ("examples/relay/fixed", 0)] {
        let output = Command::new(waitknot)
            .env_clear()
            .current_dir(folder)
            .args(arguments)
            .arg(example)
            .output()?;
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        let text = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            ["wait-cycle", "cilium", "coredns"].iter().all(|word| text.contains(word)),
            status == 1,
            "{text}"
        );
    }
    Ok(())
}

fn dry_run(target: &str) -> Result<String> {
    run(program("make")?.current_dir(repository()).args(["--dry-run", target]))
}

#[test]
fn the_admission_module_is_built_without_an_hcl_crate() -> Result<()> {
    let has_hcl = |package: &str| -> Result<bool> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(repository()).args([
            "tree",
            "--frozen",
            "--edges=normal",
            "--prefix=none",
        ]);
        Ok(run(cargo.args(["--package", package]))?.lines().any(|line| line.starts_with("hcl")))
    };
    assert!(has_hcl("waitknot-cli")? && !has_hcl("waitknot-admission")?);
    if has_programs(&["make"]) {
        let commands = dry_run("build")?;
        let builds: Vec<_> =
            commands.lines().filter(|line| line.contains("--target wasm32")).collect();
        assert_eq!(builds.len(), modules()?.len());
        // Only the playground may share a build, and only with the preflight module.
        let mut builds =
            builds.iter().map(|line| line.replace("preflight --package waitknot-web", "preflight"));
        assert!(builds.all(|line| line.matches("--package").count() == 1 && !line.contains("--workspace")));
    }
    Ok(())
}

#[test]
fn the_demo_installs_only_what_builds_the_module() -> Result<()> {
    if has_programs(&["make"]) {
        let commands = dry_run("demo")?;
        let sets = commands
            .lines()
            .filter_map(|line| line.strip_prefix("scripts/with-tools ")?.split(' ').next());
        assert_eq!(sets.collect::<Vec<_>>(), ["rust", "wasm", "binaryen"]);
    }
    Ok(())
}
