//! Helmfiles, which are read without running anything.

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{has_programs, isolated, program, run};

use super::{Checked, Repo, items, job_before_its_secret};

const STATE: &str = r#"
bases: [environments.yaml]
---
helmDefaults: {wait: {{ .Values.waits }} }
templates:
  system: {namespace: kube-system, values: ["{{`{{ .Release.Name }}`}}.yaml.gotmpl"]}
releases:
  - name: cilium
    chart: cilium/cilium
    inherit: [{template: system}]
{{- range $name := .Values | get "more.names" (list "coredns") }}
  - name: {{ $name }}
    namespace: kube-system
    chart: coredns/coredns
    needs: [cilium]
{{- end }}
  - {name: old, chart: old/old, installed: false}
"#;

fn with_environments() -> Result<Repo> {
    let repo = Repo::new()?;
    repo.write("helmfile.yaml.gotmpl", STATE)?;
    repo.write(
        "environments.yaml",
        "environments: {prod: {values: [prod.yaml]}, test: {values: [{waits: false}]}}",
    )?;
    repo.write("prod.yaml", "waits: true")?;
    repo.write(
        "cilium.yaml.gotmpl",
        "hubble: {relay: {enabled: {{ ne .Environment.Name \"edge\" }} }}",
    )?;
    Ok(repo)
}

#[test]
fn each_environment_is_an_install() -> Result<()> {
    let repo = with_environments()?;
    let checked = repo.check()?;
    assert_eq!(checked.only("error", "wait-cycle")["cluster"], "helmfile.yaml.gotmpl (prod)");
    assert_eq!(checked.installs(), ["helmfile.yaml.gotmpl (prod)", "helmfile.yaml.gotmpl (test)"]);
    Checked::by(&mut repo.command(&["helmfile.yaml.gotmpl"])?)?.only("error", "wait-cycle");
    repo.replace("environments.yaml", "prod:", "edge:")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn the_helmfile_program_reads_the_same_releases() -> Result<()> {
    if !has_programs(&["helmfile", "helm"]) {
        return Ok(());
    }
    isolated(|| {
        let repo = with_environments()?;
        let mut helmfile = program("helmfile")?;
        helmfile.current_dir(repo.path()).env("HOME", repo.path().join(".home"));
        let built =
            run(helmfile.args(["--environment=prod", "--quiet", "build", "--embed-values"]))?;
        let state: Value = serde_saphyr::from_str(&built)?;
        let releases: Vec<&Value> =
            items(&state["releases"]).filter(|one| one["installed"] != false).collect();
        assert_eq!(state["helmDefaults"]["wait"], true);
        assert_eq!(releases[0]["values"], json!([{"hubble": {"relay": {"enabled": true}}}]));
        assert_eq!(releases[1]["needs"], json!(["kube-system/cilium"]));

        let checked = repo.check()?;
        let names = |all: Vec<&Value>| -> Vec<_> {
            all.iter().map(|one| (one["namespace"].clone(), one["name"].clone())).collect()
        };
        assert_eq!(
            names(items(&checked.only("error", "wait-cycle")["members"]).collect()),
            names(releases)
        );
        Ok(())
    })
}

#[test]
fn helmfiles_run_in_order_and_local_charts_are_rendered() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    let both = job_before_its_secret("helm.sh/hook: pre-install");
    let (job, secret) = both.rsplit_once("---").unwrap_or_default();
    for (name, template) in [("shop", job), ("login", secret)] {
        repo.write(
            &format!("charts/{name}/Chart.yaml"),
            &format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
        )?;
        repo.write(&format!("charts/{name}/templates/all.yaml"), template)?;
        repo.write(
            &format!("parts/{name}.yaml"),
            &format!("releases: [{{name: {name}, chart: ../charts/{name}}}]"),
        )?;
    }
    repo.write("helmfile.yaml", "helmfiles: [parts/shop.yaml, parts/login.yaml]")?;
    repo.check()?.only("error", "wait-cycle");
    repo.write("helmfile.yaml", "helmfiles: ['parts/*.yaml']")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn nothing_is_run_and_nothing_outside_is_read() -> Result<()> {
    let (repo, outside) = (with_environments()?, Repo::new()?);
    let mark = outside.path().join("ran").display().to_string();
    outside.write("values.yaml", "hubble: {relay: {enabled: true}}")?;
    let hooks = format!("hooks: [{{events: [prepare], command: touch, args: ['{mark}']}}]\n");
    repo.append("helmfile.yaml.gotmpl", &hooks)?;
    repo.append("prod.yaml", &format!("\nsecret: 'ref+exec://touch?args={mark}'"))?;
    let checked = repo.check()?;
    checked.only("warning", "wait-cycle");
    checked.assert_gap("were not run");

    repo.write(
        "helmfile.yaml.gotmpl",
        &format!("{{{{ if exec \"touch\" (list \"{mark}\") }}}}\nreleases: []\n{{{{ end }}}}"),
    )?;
    repo.write("other.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: other}}")?;
    repo.check()?.assert_gap("cannot be evaluated without running it");
    assert!(!outside.path().join("ran").exists());

    let file = outside.path().join("values.yaml").display().to_string();
    repo.write(
        "helmfile.yaml.gotmpl",
        &STATE.replace("{{`{{ .Release.Name }}`}}.yaml.gotmpl", &file),
    )?;
    repo.check()?.assert_clean();
    Ok(())
}
