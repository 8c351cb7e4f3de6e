//! The real kwctl on the built modules, and on the commands of docs/kwctl.md.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;
use waitknot_e2e::{
    Cluster, ClusterOptions, Registry, built, find_program, has_programs, isolated, modules,
    program, repository, run,
};
use waitknot_host::metadata::Metadata;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A folder that looks like the checkout, and is kwctl's home as well.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        for name in ["dist", "examples", "policies"] {
            symlink(repository().join(name), folder.path().join(name))?;
        }
        Ok(Self(folder))
    }

    fn command(&self, name: &str) -> Result<Command> {
        let mut command = program(name)?;
        command.current_dir(&self.0).env("NO_COLOR", "true");
        for variable in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "DOCKER_CONFIG"] {
            command.env(variable, self.0.path());
        }
        Ok(command)
    }

    /// The arguments are split at spaces.
    fn kwctl(&self, arguments: &str) -> Result<Value> {
        let output = run(self.command("kwctl")?.args(arguments.split(' ')))?;
        Ok(serde_saphyr::from_multiple(&output)
            .unwrap_or_default()
            .into_iter()
            .next()
            .unwrap_or_default())
    }

    /// Runs a block of the page in a shell, and returns the answers that kwctl prints.
    fn run_block(&self, block: &str, kubeconfig: &Path) -> Result<Vec<Value>> {
        let kwctl = find_program("kwctl").context("kwctl")?;
        let folders = kwctl.parent().map(Path::to_owned).into_iter();
        let path = env::join_paths(
            folders.chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
        )?;
        let mut shell = self.command("sh")?;
        let output =
            shell.env("PATH", path).env("KUBECONFIG", kubeconfig).args(["-ec", block]).output()?;
        let (stdout, stderr) =
            (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        // A session that does not fit is no error to kwctl.
        assert!(
            output.status.success() && !stderr.contains("not been replayed"),
            "{block}\n{stderr}"
        );
        Ok(stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}

/// The `sh` blocks under a heading of docs/kwctl.md.
fn blocks(heading: &str) -> Result<Vec<String>> {
    let page = fs::read_to_string(repository().join("docs/kwctl.md"))?;
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with(heading))
        .context("no such heading")?;
    Ok(section
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0.to_owned()))
        .collect())
}

#[track_caller]
fn assert_denied(answers: &[Value], rule: &str) {
    let is_denial =
        |answer: &Value| answer["allowed"] == false && answer["status"].to_string().contains(rule);
    assert!(matches!(answers, [answer] if is_denial(answer)), "{answers:?}");
}

/// A replay that goes wrong is allowed too, but with a warning.
#[track_caller]
fn assert_clean(answers: &[Value]) {
    assert!(
        matches!(answers, [answer] if answer["allowed"] == true && answer["warnings"].is_null()),
        "{answers:?}"
    );
}

#[test]
fn the_pages_commands_work_as_typed_from_a_file_and_from_a_registry() -> Result<()> {
    if !has_programs(&["kwctl"]) || !has_programs(Registry::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (scratch, registry) = (Scratch::new()?, Registry::start()?);
        registry.make_push()?;
        let from_registry = |block: &str| {
            let uri = format!(
                "--sources-path {} registry://{}/waitknot-",
                registry.sources().display(),
                registry.host()
            );
            block.replace("dist/waitknot-", &uri).replace(".wasm", &format!(":v{VERSION}"))
        };
        let [broken, fixed] = &blocks("Judge a request")?[..] else {
            panic!("a broken and a fixed request")
        };
        let [files] = &blocks("Judge files")?[..] else { panic!("one block") };
        for source in [&str::to_owned as &dyn Fn(&str) -> String, &from_registry] {
            let answers = |block: &str| scratch.run_block(&source(block), Path::new("/dev/null"));
            assert_denied(&answers(broken)?, "error[wait-cycle]");
            assert_clean(&answers(fixed)?);
            assert_denied(&answers(files)?, "error[wait-cycle]");
            assert_clean(&answers(&files.replace("broken", "fixed"))?);
        }
        for block in blocks("Inspect")? {
            scratch.run_block(&block, Path::new("/dev/null"))?;
        }
        Ok(())
    })
}

#[test]
fn a_session_recorded_from_a_cluster_replays_without_it() -> Result<()> {
    if !has_programs(&["kwctl", "flux"]) || !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (scratch, cluster) = (Scratch::new()?, Cluster::start(ClusterOptions::default())?);
        cluster.install_flux_crds()?;
        cluster.kubectl(&["create", "namespace", "tenant"])?;
        let [record] = &blocks("Record")?[..] else { panic!("one block") };
        cluster
            .apply(&fs::read_to_string(repository().join("examples/relay/fixed/releases.yaml"))?)?;
        cluster.kubectl(&["delete", "helmrelease", "coredns", "--namespace=tenant"])?;
        assert_denied(
            &scratch.run_block(record, &cluster.kubeconfig("admin"))?,
            "error[wait-cycle]",
        );
        drop(cluster);
        let replay = record.replace("--record-", "--replay-");
        assert_denied(&scratch.run_block(&replay, Path::new("/dev/null"))?, "error[wait-cycle]");
        Ok(())
    })
}

#[test]
fn our_annotation_and_push_are_kwctls_and_it_inspects_and_scaffolds_each_module() -> Result<()> {
    if !has_programs(&["kwctl"]) || !has_programs(Registry::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (scratch, registry) = (Scratch::new()?, Registry::start()?);
        let (host, sources) =
            (registry.host(), format!("--sources-path={}", registry.sources().display()));
        registry.make_push()?;
        for module in modules()? {
            let file = format!("dist/waitknot-{module}.wasm");
            let uri = format!("registry://{host}/waitknot-{module}:v{VERSION}");
            let ours = annotates_alike(&scratch, &module)?;

            scratch.kwctl(&format!("push {sources} {file} registry://{host}/by-kwctl:v1"))?;
            let manifest = |reference: &str| -> Result<Value> {
                let text = run(registry.client("oras")?.args([
                    "manifest",
                    "fetch",
                    "--plain-http",
                    reference,
                ]))?;
                let mut manifest: Value = serde_json::from_str(&text)?;
                manifest["annotations"]
                    .as_object_mut()
                    .context(text)?
                    .remove("org.opencontainers.image.created");
                let [config, layer] = [&manifest["config"], &manifest["layers"][0]];
                let blobs = [config, layer].map(|blob| [&blob["mediaType"], &blob["digest"]]);
                Ok(json!([manifest["annotations"], blobs]))
            };
            assert_eq!(
                manifest(&uri["registry://".len()..])?,
                manifest(&format!("{host}/by-kwctl:v1"))?
            );

            scratch.kwctl(&format!("pull {sources} {uri}"))?;
            for source in [&file, &uri] {
                let inspected = scratch.kwctl(&format!("inspect --output=yaml {source}"))?;
                assert_eq!(inspected["annotations"], json!(ours.annotations), "{source}");
                let scaffold = format!(
                    "scaffold manifest --type=ClusterAdmissionPolicy --allow-context-aware {source}"
                );
                let policy = scratch.kwctl(&scaffold)?;
                assert_eq!(
                    policy["metadata"]["name"],
                    ours.annotations["io.kubewarden.policy.title"]
                );
                let grants =
                    policy["spec"].get("contextAwareResources").cloned().unwrap_or(json!([]));
                assert_eq!(grants, json!(ours.context_aware_resources));
            }
        }
        Ok(())
    })
}

/// Returns the built module's metadata, once kwctl has made the same of the same `metadata.yml`.
fn annotates_alike(scratch: &Scratch, module: &str) -> Result<Metadata> {
    let name = format!("waitknot-{module}.wasm");
    let mut wasm = fs::read(built(&name)?)?;
    let ours = Metadata::from_module(&wasm)?.context("it is annotated")?;
    // Renaming our section leaves kwctl's as the only one.
    let section = b"io.kubewarden.metadata";
    let start =
        wasm.windows(section.len()).rposition(|bytes| bytes == section).context("the section")?;
    wasm[start] = b'_';
    assert_eq!(Metadata::from_module(&wasm)?, None);
    fs::write(scratch.0.path().join("bare.wasm"), wasm)?;

    scratch.kwctl(&format!(
        "annotate bare.wasm --metadata-path=policies/{module}/metadata.yml --output-path={name}"
    ))?;
    let mut theirs = Metadata::from_module(&fs::read(scratch.0.path().join(name))?)?
        .context("kwctl annotates")?;
    theirs.annotations.remove("io.kubewarden.kwctl");
    assert_eq!(ours, theirs);
    Ok(ours)
}

#[test]
fn the_artifact_hub_package_is_what_kwctl_would_scaffold() -> Result<()> {
    if !has_programs(&["kwctl"]) {
        return Ok(());
    }
    let paths = "--metadata-path=policies/admission/metadata.yml --questions-path=policies/admission/questions-ui.yml";
    let theirs = Scratch::new()?.kwctl(&format!("scaffold artifacthub {paths}"))?;
    let ours: Value =
        serde_saphyr::from_str(&fs::read_to_string(repository().join("artifacthub-pkg.yml"))?)?;
    for key in
        ["version", "name", "displayName", "description", "license", "keywords", "containersImages"]
    {
        assert_eq!(ours[key], theirs[key], "{key}");
    }
    for (key, text) in theirs["annotations"].as_object().context("annotations")? {
        let [ours, theirs] = [&ours["annotations"][key], text].map(|text| {
            let mut value: Value = serde_saphyr::from_str(text.as_str().expect(key)).expect(key);
            value
                .as_array_mut()
                .into_iter()
                .for_each(|list| list.sort_by_key(|item| item["kind"].to_string()));
            value
        });
        assert_eq!(ours, theirs, "{key}");
    }
    Ok(())
}
