//! `waitknot catalog`, and what a learned entry finds.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{built, has_programs, run};

use super::{Repo, bare, document, layer, release};

const TEMPLATES: &str = r#"
{{- if .Values.crds.enabled }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.org}
spec: {group: example.org, names: {kind: Widget}}
{{- end }}
---
{{- if not .Values.login.existingSecret }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-login}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      containers: [{name: migrate, envFrom: [{secretRef: {name: {{ .Values.login.existingSecret | default "none" }} }}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}-server}
spec: {template: {metadata: {labels: {app: server}}, spec: {containers: [{name: server}]}}}
---
apiVersion: v1
kind: Service
metadata: {name: server}
spec: {selector: {app: server}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: widgets.example.org
    failurePolicy: {{ .Values.failurePolicy }}
    clientConfig: {service: {name: server, namespace: {{ .Release.Namespace }} }}
    rules: [{apiGroups: [example.org], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
"#;

fn catalog(repo: &Repo, arguments: &[&str]) -> Result<String> {
    run(Command::new(built("waitknot")?).current_dir(repo.path()).arg("catalog").args(arguments))
}

fn learned() -> Result<String> {
    let chart = Repo::new()?;
    chart.write(
        "Chart.yaml",
        "{apiVersion: v2, name: maker, version: 1.4.0, home: 'https://example.org'}",
    )?;
    chart.write(
        "values.yaml",
        "{crds: {enabled: false}, login: {existingSecret: ''}, failurePolicy: Fail}",
    )?;
    chart.write("templates/all.yaml", TEMPLATES)?;
    catalog(&chart, &["learn", "."])
}

#[test]
fn learning_finds_crds_secrets_hooks_and_webhooks_with_their_switches() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let entries: Value = serde_saphyr::from_str(&learned()?)?;
    let entry = &entries[0];
    assert_eq!(
        (&entry["source"], &entry["versions"]),
        (&json!("https://example.org"), &json!(["1.4.0"]))
    );
    assert_eq!(
        entry["crds"],
        json!([{"group": "example.org", "kinds": ["Widget"], "when": {"crds.enabled": true}}])
    );
    assert_eq!(
        entry["secrets"],
        json!([{"name": "{release}-login", "unless": {"login.existingSecret": "*"}}])
    );
    let hook =
        json!({"name": "migrate", "hook": ["pre-install"], "secrets": ["login.existingSecret"]});
    assert_eq!(entry["components"], json!([hook, {"name": "server"}]));
    assert_eq!(entry["webhooks"][0]["backend"], "server");
    assert_eq!(entry["webhooks"][0]["unless"], json!({"failurePolicy": "Ignore"}));
    Ok(())
}

#[test]
fn a_learned_entry_is_an_error_at_its_own_version_and_a_warning_at_another() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    repo.write("waitknot.yaml", &format!("catalog:\n{}", learned()?))?;
    repo.write("clusters/prod/apps.yaml", &layer("apps", "apps", json!({})))?;
    let maker = |version: &str, values: Value| {
        let chart = json!({"chart": "maker", "version": version, "sourceRef": {"kind": "HelmRepository", "name": "charts"}});
        release("maker", json!({"chart": {"spec": chart}, "values": values}))
    };
    let (widget, with_crds) =
        (bare("example.org/v1", "Widget", "one"), json!({"crds": {"enabled": true}}));
    repo.write("apps/all.yaml", &(maker("1.4.2", with_crds.clone()) + &widget))?;
    repo.check()?.only("error", "crd-order");
    repo.write("apps/all.yaml", &(maker("2.0.0", with_crds) + &widget))?;
    repo.check()?.only("warning", "crd-order");

    let source = json!({"chart": "maker", "repoURL": "https://charts.example.org", "targetRevision": "1.4.0",
        "helm": {"valuesObject": {"login": {"existingSecret": "login"}}}});
    let repo = Repo::new()?;
    repo.write("waitknot.yaml", &format!("catalog:\n{}", learned()?))?;
    repo.write(
        "app.yaml",
        &super::argocd::application(
            "maker",
            json!([source, {"repoURL": super::URL, "path": "more"}]),
        ),
    )?;
    repo.write(
        "more/login.yaml",
        &document("v1", "Secret", ("shop", "login"), json!({"a": 1}), json!({})),
    )?;
    repo.check()?.only("error", "hook-order");
    repo.replace(
        "more/login.yaml",
        "\"name\"",
        "\"annotations\":{\"argocd.argoproj.io/hook\":\"PreSync\"},\"name\"",
    )?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn list_and_show_keep_written_entries_apart_from_learned_ones() -> Result<()> {
    let repo = Repo::new()?;
    repo.write("waitknot.yaml", "catalog: [{name: Ours, charts: [ours]}]")?;
    let listed = catalog(&repo, &["list"])?;
    let count =
        |origin| listed.lines().filter(|line| line.contains(&format!("  {origin} "))).count();
    assert!(
        count("learned") >= 150 && count("written") >= 25 && listed.contains("Ours"),
        "{listed}"
    );
    let shown = catalog(&repo, &["show", "kyverno"])?;
    assert!(
        shown.starts_with("# written\n- name: Kyverno")
            && shown.contains("# learned\n- name: kyverno"),
        "{shown}"
    );
    let refusal = catalog(&repo, &["show", "kiverno"]).unwrap_err().to_string();
    assert!(refusal.contains("did you mean kyverno?"), "{refusal}");
    Ok(())
}

#[test]
fn packages_and_definitions_bring_crds() -> Result<()> {
    let object = |api_version, kind, spec| {
        document(api_version, kind, ("flux-system", "supplier"), spec, json!({}))
    };
    for (supplier, resource, severity) in [
        (
            object(
                "pkg.crossplane.io/v1",
                "Provider",
                json!({"package": "example.org/acme/provider-acme-storage:v1"}),
            ),
            bare("acme.upbound.io/v1", "ProviderConfig", "default"),
            "warning",
        ),
        (
            object(
                "operators.coreos.com/v1alpha1",
                "Subscription",
                json!({"name": "rhacs-operator"}),
            ),
            bare("platform.stackrox.io/v1alpha1", "Central", "central"),
            "error",
        ),
        (
            object(
                "apiextensions.crossplane.io/v1",
                "CompositeResourceDefinition",
                json!({"group": "example.org", "names": {"kind": "XDisk"}}),
            ),
            bare("example.org/v1", "XDisk", "one"),
            "error",
        ),
    ] {
        let repo = Repo::new()?;
        repo.write(
            "app.yaml",
            &super::argocd::application("all", json!([{"repoURL": super::URL, "path": "all"}])),
        )?;
        repo.write("all/all.yaml", &(supplier + &resource))?;
        repo.check()?.only(severity, "crd-order");
        repo.append(
            "app.yaml",
            "  syncPolicy: {syncOptions: [SkipDryRunOnMissingResource=true]}\n",
        )?;
        repo.check()?.assert_clean();
    }
    Ok(())
}
