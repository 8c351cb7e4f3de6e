//! Files that are derived from others. Each test fails when its files are out of date, and `make generate` rewrites them.

use std::cell::RefCell;
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot::admission::{self, Host};
use waitknot_e2e::chart::template;
use waitknot_e2e::releases::payload;
use waitknot_e2e::{has_programs, repository};
use waitknot_host::{Callbacks, Grants, MemoryStore};
use waitknot_object::kinds::{self, Row, TABLE};

use super::{items, parse, read, strings};

/// Compares documents and not text, since versions of Helm differ in their blank lines.
fn keep_current(path: &str, text: &str) -> Result<()> {
    let documents =
        |text: &str| serde_saphyr::from_multiple::<Value>(text).with_context(|| path.to_owned());
    if read(path).and_then(|old| documents(&old)).ok() != Some(documents(text)?) {
        ensure!(
            env::var_os("WAITKNOT_GENERATE").is_some(),
            "{path} is out of date: run `make generate`"
        );
        fs::write(repository().join(path), text)?;
    }
    Ok(())
}

fn indent(text: &str, spaces: usize) -> String {
    text.lines()
        .map(|line| format!("\n{:spaces$}{line}", "").trim_end_matches(' ').to_owned())
        .collect()
}

/// The version that is judged is the one that is read.
fn version(row: &Row) -> &'static str {
    row.admission.map_or("v1", |read| read.version)
}

fn api_version(row: &Row) -> String {
    format!("{}/{}", row.kind.0, version(row)).trim_start_matches('/').to_owned()
}

#[test]
fn the_charts_kinds_are_those_of_the_table() -> Result<()> {
    let mut text =
        "# Written from the table of kinds by `make generate`. The policies' rules, their contextAwareResources, the\n\
                    # `context` setting, the constraints and all RBAC are rendered from this list.\n\
                    #\n\
                    #   read     How the module reads it: `list`, which takes `watch` too, or `get`.\n\
                    #   policy   The policy that is sent its requests, for the operations in `judged`.\n\n"
            .to_owned();
    for row in TABLE.iter().filter(|row| row.admission.is_some() || row.judged.is_some()) {
        let kind = row.kind.1;
        text += &format!(
            "- kind: {kind}\n  apiVersion: {}\n  resource: {}\n",
            api_version(row),
            kinds::plural(kind)
        );
        text.extend(row.admission.map(|read| format!("  read: {}\n", read.verb)));
        text.extend(row.judged.map(|(policy, verbs)| {
            format!("  policy: {policy}\n  judged: [{}]\n", verbs.join(", "))
        }));
    }
    keep_current("policies/chart/kinds.yaml", &text)
}

#[test]
fn the_metadatas_rules_and_resources_are_those_of_the_table() -> Result<()> {
    let rule = |row: &Row| {
        // These two need a selector and a condition.
        let (_, operations) =
            row.judged.filter(|(policy, _)| !["helm", "webhooks"].contains(policy))?;
        let (group, resource) = (row.kind.0, kinds::plural(row.kind.1));
        Some(format!(
            "  - apiGroups: [{group:?}]\n    apiVersions: [{}]\n    resources: [{resource}]\n    operations: [{}]\n",
            version(row),
            operations.join(", ")
        ))
    };
    let resource = |row: &Row| {
        row.admission
            .map(|_| format!("  - {{apiVersion: {}, kind: {}}}\n", api_version(row), row.kind.1))
    };
    let path = "policies/admission/metadata.yml";
    let text =
        with_list(&read(path)?, "rules", &TABLE.iter().filter_map(rule).collect::<String>())?;
    keep_current(
        path,
        &with_list(
            &text,
            "contextAwareResources",
            &TABLE.iter().filter_map(resource).collect::<String>(),
        )?,
    )
}

/// The document with other lines under one of its top keys.
fn with_list(text: &str, key: &str, lines: &str) -> Result<String> {
    let (before, rest) =
        text.split_once(&format!("\n{key}:\n")).with_context(|| format!("there is no {key}"))?;
    let after: String =
        rest.split_inclusive('\n').skip_while(|line| line.starts_with(' ')).collect();
    Ok(format!("{before}\n{key}:\n{lines}{after}"))
}

#[test]
fn the_plain_manifests_are_what_the_chart_renders() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    // A private key cannot be shipped, and kubectl runs no hooks.
    let own_tls = "gatekeeper.tls.existingSecret=waitknot-tls,gatekeeper.tls.caBundle=CA_BUNDLE,gatekeeper.kubectlImage=";
    let metadata = parse("policies/admission/metadata.yml")?;
    let module =
        metadata["annotations"]["io.kubewarden.policy.ociUrl"].as_str().unwrap_or_default();
    let (host, _) = module.rsplit_once('/').context("the metadata names no registry")?;
    let named = format!("registry={host}");
    let (kubewarden, gatekeeper) =
        (template("kubewarden", &[&named])?, template("gatekeeper", &[&named, own_tls])?);
    let registry = &*format!("# Put your registry in place of {host}.\n");
    let tls = "# Create the TLS Secret waitknot-tls for waitknot.gatekeeper-system.svc, and put its authority, as base64 of\n\
               # PEM, in place of CA_BUNDLE.\n";
    let later = "# Apply it once Gatekeeper has taken in the template of gatekeeper.yaml.\n";
    for (name, rendered, constraints, advice) in [
        ("kubewarden", &kubewarden, false, registry),
        ("gatekeeper", &gatekeeper, false, &format!("{registry}{tls}")),
        ("gatekeeper-constraints", &gatekeeper, true, later),
    ] {
        let documents = rendered
            .split("---\n# Source: ")
            .filter_map(|document| Some(document.split_once('\n')?.1));
        let wanted =
            documents.filter(|document| document.contains("\nkind: Waitknot\n") == constraints);
        let body: String =
            wanted.flat_map(|document| ["---\n", document.trim_end(), "\n"]).collect();
        let text = format!("# Rendered from policies/chart by `make generate`.\n{advice}{body}");
        keep_current(&format!("policies/manifests/{name}.yaml"), &text)?;
    }
    Ok(())
}

/// Helm follows no reference to another file.
#[test]
fn the_charts_schema_holds_that_of_the_settings() -> Result<()> {
    let (path, mut settings) =
        ("policies/chart/values.schema.json", parse("policies/admission/settings.schema.json")?);
    let fields = settings.as_object_mut().context("the schema is an object")?;
    fields.remove("$schema");
    let mut schema = parse(path)?;
    schema["definitions"] = fields.remove("definitions").unwrap_or_default();
    schema["definitions"]["settings"] = settings;
    keep_current(path, &format!("{schema:#}\n"))
}

#[test]
fn the_artifact_hub_package_is_valid_and_says_what_the_metadata_says() -> Result<()> {
    let metadata = parse("policies/admission/metadata.yml")?;
    let about = |key: &str| {
        metadata["annotations"][key].as_str().with_context(|| format!("metadata.yml lacks {key}"))
    };
    let list = |key: &str| {
        indent(&items(&metadata[key]).map(|item| format!("- {item}\n")).collect::<String>(), 4)
    };
    let version = about("io.kubewarden.policy.version")?;
    let image = format!("{}:v{version}", about("io.kubewarden.policy.ociUrl")?);
    let text = format!(
        "# Written from policies/admission by `make generate`, which keeps createdAt.
# `make registry REGISTRY=host/path` sets where the image is.
version: {version}
name: {name}
displayName: {display_name}
createdAt: {created}
description: {description}
license: {license}
keywords: [{keywords}]
containersImages:
  - name: policy
    image: {image}
install: |{usage}
annotations:
  kubewarden/mutation: \"{mutating}\"
  kubewarden/resources: {resources}
  kubewarden/rules: |{rules}
  kubewarden/contextAwareResources: |{context}
  kubewarden/questions-ui: |{questions}
",
        name = about("io.kubewarden.policy.title")?,
        display_name = about("io.artifacthub.displayName")?,
        created = parse("artifacthub-pkg.yml")?["createdAt"],
        description = about("io.kubewarden.policy.description")?,
        license = about("io.kubewarden.policy.license")?,
        keywords = about("io.artifacthub.keywords")?,
        usage = indent(about("io.kubewarden.policy.usage")?, 2),
        mutating = metadata["mutating"],
        resources = about("io.artifacthub.resources")?,
        rules = list("rules"),
        context = list("contextAwareResources"),
        questions = indent(&read("policies/admission/questions-ui.yml")?, 4),
    );
    keep_current("artifacthub-pkg.yml", &text)?;

    // What Artifact Hub requires of any package, and of a Kubewarden policy.
    let package = parse("artifacthub-pkg.yml")?;
    for key in ["version", "name", "displayName", "description"] {
        assert!(package[key].as_str().is_some_and(|text| !text.is_empty()), "{key}");
    }
    let created = package["createdAt"].as_str().unwrap_or_default();
    assert_eq!(created.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00T00:00:00Z");
    assert_eq!(package["containersImages"], json!([{"name": "policy", "image": image}]));
    Ok(())
}

/// Passes host calls on, and writes each down as `kwctl run --record-host-capabilities-interactions` does.
struct Recorder(Callbacks, RefCell<String>);

impl Host for Recorder {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        assert_eq!(operation, "list_resources_all");
        let reply = self.0.call(operation, payload)?;
        let [query, mut list] =
            [payload, &reply].map(|json| serde_json::from_slice::<Value>(json).unwrap());
        list["items"]
            .as_array_mut()
            .unwrap()
            .sort_by_key(|item| item["metadata"]["name"].to_string());
        let mut masks: Vec<_> =
            strings(&query["field_masks"]).map(|mask| format!("- {mask}\n")).collect();
        masks.sort();
        let request = format!(
            "!KubernetesListResourceAll\napi_version: {}\nkind: {}\nfield_masks:\n{}",
            query["api_version"],
            query["kind"],
            masks.concat()
        );
        let (request, list) = (indent(&request, 4), indent(&format!("{list:#}"), 6));
        *self.1.borrow_mut() += &format!(
            "- type: Exchange\n  request: |{request}\n  response:\n    type: Success\n    payload: |{list}\n"
        );
        Ok(reply)
    }
}

/// kwctl replays a session only to the very same calls, and those change with the catalog.
#[test]
fn the_kwctl_example_holds_the_calls_that_the_policy_makes() -> Result<()> {
    let settings = parse("examples/kwctl/settings.yaml")?;
    for (variant, allowed) in [("broken", false), ("fixed", true)] {
        let releases = read(&format!("examples/relay/{variant}/releases.yaml"))?;
        let mut releases: Vec<Value> = serde_saphyr::from_multiple(&releases)?;
        let arriving = payload(&releases.pop().context("no release")?, None, &settings);
        let store = Arc::new(MemoryStore::new());
        for release in releases {
            store.insert(release)?;
        }
        let heading = "# Recorded by `make generate`, from a cluster in memory that holds cilium and metrics-server.\n";
        let recorder =
            Recorder(Callbacks::new(store, Grants::Everything), RefCell::new(heading.to_owned()));
        assert_eq!(
            admission::validate(arriving.to_string().as_bytes(), &recorder).allowed,
            allowed
        );
        keep_current(
            &format!("examples/kwctl/{variant}.json"),
            &format!("{:#}\n", arriving["request"]),
        )?;
        keep_current("examples/kwctl/session.yaml", &recorder.1.into_inner())?;
    }
    Ok(())
}
