//! What helm and kustomize complain of keeps its file, line and cause, and is an error only if the installer would fail.

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{free_port, has_programs, isolated};

use super::{Folder, Ran, bootstrapped};
use crate::charts::write_chart;

const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: CANARY}}";

#[test]
fn helm_is_not_quoted_on_a_value_however_a_template_encodes_it() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    for (template, cause) in [
        (r#"{{ fail (printf "too weak: %s" (b64enc .Values.a)) }}"#, "a.yaml:1: too weak: ***"),
        (
            "\n{{ range .Values.a }}{{ end }}",
            "a.yaml:2: executing \"shop/templates/a.yaml\" at <.Values.a>: range can't iterate over ***",
        ),
        ("a: *{{ lower .Values.a }}", "unknown anchor '***' referenced"),
        (r#"{{ tpl (printf "{{ %s }}" .Values.a) . }}"#, "function \"***\" not defined"),
        (r#"{{ semverCompare .Values.a "1" }}"#, "error calling semverCompare"),
    ] {
        let folder = Folder::of(&[("values.yaml", "a: CANARY")])?;
        write_chart(folder.path(), "shop", &[("templates/a.yaml", template)])?;
        folder.run("check shop -f values.yaml")?.says(cause).keeps_secrets();
    }
    let folder = Folder::of(&[])?;
    write_chart(folder.path(), "shop", &[])?;
    folder
        .run("check shop --set=password=a,CANARY")?
        .says("key \"***\" has no value")
        .keeps_secrets();
    Ok(())
}

#[test]
fn a_failed_pull_does_not_show_the_login() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    isolated(|| {
        let port = free_port()?;
        for login in ["bot:CANARY", "bot:CANARY/CANARY", "bot:CANARY%zz", "CANARY"] {
            let source =
                json!({"repoURL": format!("http://{login}@127.0.0.1:{port}"), "chart": "shop"});
            let application = json!({
                "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
                "metadata": {"name": "shop"}, "spec": {"source": source},
            });
            let folder = Folder::of(&[("shop.yaml", &application.to_string())])?;
            folder
                .run("check . --fetch-charts --format=json")?
                .says("helm cannot pull it")
                .keeps_secrets();
        }
        Ok(())
    })
}

/// The severity of the one `failed-build` finding.
fn severity(ran: &Ran) -> Result<String> {
    let report: Value = serde_json::from_str(&ran.stdout)?;
    let findings = report["findings"].as_array().into_iter().flatten();
    let failed = findings.filter(|finding| finding["rule"] == "failed-build");
    Ok(failed.filter_map(|finding| finding["severity"].as_str()).collect())
}

fn installer(group: &str, kind: &str, spec: Value) -> String {
    let metadata = json!({"name": "apps", "namespace": "flux-system"});
    json!({"apiVersion": group, "kind": kind, "metadata": metadata, "spec": spec}).to_string()
}

#[test]
fn a_refusal_of_kustomize_is_an_error_only_if_nothing_was_left_out() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = bootstrapped()?;
    let spec =
        json!({"path": "apps", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}});
    repo.write(
        "clusters/c/apps.yaml",
        &installer("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec),
    )?;
    repo.write("apps/s.yaml", SECRET)?;
    std::fs::create_dir(repo.path().join("apps/submodule"))?;
    let remote = "https://example.invalid/base";
    let merged = json!([{"name": "other", "behavior": "merge", "literals": ["a=CANARY"]}]);
    let of_list = SECRET.replace("{a: CANARY}", "[CANARY]");
    for (kustomization, cause, expected) in [
        (
            json!({"resources": ["s.yaml", "lost.yaml"]}),
            "lost.yaml is not in the repository",
            "error",
        ),
        (
            json!({"resources": ["s.yaml"], "patches": [{"path": "lost.yaml"}]}),
            "lost.yaml is not in",
            "error",
        ),
        (
            json!({"resources": ["s.yaml"], "secretGenerator": merged}),
            "cannot merge or replace",
            "error",
        ),
        (
            json!({"resources": ["s.yaml", remote], "secretGenerator": merged}),
            "cannot merge or replace",
            "",
        ),
        (json!({"resources": ["s.yaml", "submodule/base"]}), "submodule/base is not in", "warning"),
        (
            json!({"resources": ["s.yaml"], "patches": [{"patch": "a: b: CANARY"}]}),
            "unable to parse SM or JSON",
            "warning",
        ),
        (
            json!({"resources": ["s.yaml"], "patches": [{"patch": of_list}]}),
            "wrong node kind",
            "warning",
        ),
        (json!({"resources": ["s.yaml", remote]}), "has a remote base", ""),
        (json!({"resources": ["s.yaml"], "patches": [{"path": remote}]}), remote, ""),
    ] {
        repo.write("apps/kustomization.yaml", &kustomization.to_string())?;
        let ran = repo.run("check . --format=json")?;
        assert_eq!(severity(ran.says(cause).keeps_secrets())?, expected, "{kustomization}");
        assert_eq!(ran.status, Some(i32::from(expected == "error")), "{}", ran.said);
    }
    Ok(())
}

#[test]
fn a_refusal_of_helm_is_an_error_only_if_the_installer_would_give_it_the_same() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let needs_host = r#"{{ required "give a host" .Values.host }}"#;
    let needs_api =
        r#"{{ if not (.Capabilities.APIVersions.Has "a/v1") }}{{ fail "install a" }}{{ end }}"#;
    let refused = json!({"port": "CANARY"});
    for (template, mut spec, expected) in [
        (needs_host, json!({}), "error"),
        (needs_api, json!({}), "warning"),
        (SECRET, json!({"values": refused}), "error"),
        (SECRET, json!({"values": {"port": "${PORT}"}}), "warning"),
        (
            SECRET,
            json!({"valuesFrom": [{"kind": "Secret", "name": "a", "targetPath": "port"}]}),
            "warning",
        ),
        (SECRET, json!({"values": refused, "install": {"disableSchemaValidation": true}}), ""),
        (SECRET, json!({"releaseName": "a".repeat(60)}), ""),
    ] {
        let repo = bootstrapped()?;
        let schema = r#"{"properties": {"port": {"type": "integer"}}}"#;
        write_chart(
            repo.path(),
            "shop",
            &[("templates/a.yaml", template), ("values.schema.json", schema)],
        )?;
        spec["chart"] = json!({"spec": {"chart": "shop", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}});
        repo.write(
            "clusters/c/shop.yaml",
            &installer("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec.clone()),
        )?;
        let ran = repo.run("check . --format=json")?;
        assert_eq!(severity(ran.keeps_secrets())?, expected, "{template} {spec}: {}", ran.said);
    }
    Ok(())
}
