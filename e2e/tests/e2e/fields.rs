//! docs/fields.md against the installers' CRDs, and against the analysis.

use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use waitknot::{Install, Object, Settings, Severity};
use waitknot_e2e::{has_programs, program, repository, run, skip};
use waitknot_object::Json;

/// The fields that the page lists for a kind, in the rows that start with `group`.
fn listed(kind: &str, group: &str) -> Result<Vec<String>> {
    let page = fs::read_to_string(repository().join("docs/fields.md"))?;
    let sections = page.split("\n## ").filter(|section| section.starts_with(kind));
    let rows = sections.flat_map(str::lines).filter(|line| line.starts_with(&format!("| {group}")));
    Ok(rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(str::to_owned).collect())
}

fn unlisted(schema: &Value, path: &str, listed: &[String]) -> Vec<String> {
    let properties = &schema.get("items").unwrap_or(schema)["properties"];
    let below = |(key, schema): (&String, &Value)| {
        unlisted(
            schema,
            format!("{path}.{}", key.replace("sources", "source")).trim_start_matches('.'),
            listed,
        )
    };
    match properties.as_object() {
        _ if listed.iter().any(|field| field == path) => Vec::new(),
        Some(properties) => properties.iter().flat_map(below).collect(),
        None => vec![path.to_owned()],
    }
}

fn every_field_is_listed(manifests: &str, kinds: &[&str]) -> Result<()> {
    let crds: Vec<Value> = serde_saphyr::from_multiple(manifests)?;
    for kind in kinds {
        let versions = crds
            .iter()
            .filter(|crd| crd.at("spec.names.kind") == kind)
            .flat_map(|crd| crd.items("spec.versions"));
        let stored: Vec<&Value> = versions.filter(|version| version.flag("storage")).collect();
        ensure!(stored.len() == 1, "no CRD defines {kind}");
        let missing = unlisted(
            stored[0].at("schema.openAPIV3Schema.properties.spec"),
            "",
            &listed(kind, "")?,
        );
        ensure!(missing.is_empty(), "docs/fields.md lacks these of {kind}: {missing:?}");
    }
    Ok(())
}

#[test]
fn every_field_of_fluxs_installers_is_listed() -> Result<()> {
    if !has_programs(&["flux"]) {
        return Ok(());
    }
    every_field_is_listed(
        &run(program("flux")?.args(["install", "--export"]))?,
        &["HelmRelease", "Kustomization"],
    )
}

#[test]
fn every_field_of_the_oracles_controllers_is_listed() -> Result<()> {
    let Some(folder) = env::var_os("WAITKNOT_CONTROLLER_CRDS") else {
        skip("WAITKNOT_CONTROLLER_CRDS is not set");
        return Ok(());
    };
    let files = fs::read_dir(folder)?
        .map(|entry| fs::read_to_string(entry?.path()))
        .collect::<Result<Vec<_>, _>>()?;
    every_field_is_listed(&files.join("\n---\n"), &["HelmRelease", "Kustomization", "Application"])
}

/// What comes of a pre-install hook that runs as an account of the same installer.
fn severity(installer: Value) -> Option<Severity> {
    let pod =
        json!({"serviceAccountName": "setup", "containers": [{"name": "main", "image": "shop"}]});
    let metadata = json!({"name": "setup", "namespace": "shop"});
    let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": {"spec": pod}}});
    job["metadata"]["annotations"] = json!({"helm.sh/hook": "pre-install"});
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
    let (mut install, installer) = (Install::default(), Object::new(installer)?);
    install.extend(
        [job, account].into_iter().filter_map(Object::new).map(|one| one.applied_by(&installer)),
    );
    install.extend([installer]);
    waitknot::analyse(&install, &Settings::default())
        .findings
        .first()
        .map(|finding| finding.severity)
}

#[test]
fn an_unproven_field_turns_an_error_into_a_warning() -> Result<()> {
    for (api_version, kind) in
        [("helm.toolkit.fluxcd.io/v2", "HelmRelease"), ("argoproj.io/v1alpha1", "Application")]
    {
        let plain = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "shop", "namespace": "shop"}});
        assert_eq!(severity(plain.clone()), Some(Severity::Error), "{kind}");
        for field in listed(kind, "Unproven")? {
            let mut installer = plain.clone();
            *field.split('.').fold(&mut installer["spec"], |value, key| &mut value[key]) =
                true.into();
            assert_eq!(severity(installer), Some(Severity::Warning), "{field}");
        }
    }
    Ok(())
}
