//! The Flux Operator's ResourceSets.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Repo, document, knot};

const FILE: &str = "clusters/prod/sets.yaml";
const VERSION: &str = "fluxcd.controlplane.io/v1";

fn set(name: &str, spec: Value) -> String {
    document(VERSION, "ResourceSet", ("flux-system", name), json!({}), spec)
}

#[test]
fn the_kustomizations_that_it_makes_of_its_inputs_are_built() -> Result<()> {
    let template = "
<<- range $team := inputs.teams >>
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: << $team | lower >>, namespace: << inputs.provider.namespace >>}
spec: {path: teams/<< $team | lower >>, sourceRef: {kind: GitRepository, name: flux-system}}
<<- end >>";
    let repo = Repo::bootstrapped()?;
    repo.write("teams/shop/all.yaml", &knot())?;
    let inputs = json!({"type": "Static", "defaultValues": {"teams": ["Shop"]}});
    let provider =
        document(VERSION, "ResourceSetInputProvider", ("flux-system", "teams"), inputs, json!({}));
    repo.write(
        FILE,
        &(provider
            + &set(
                "teams",
                json!({"inputsFrom": [{"name": "teams"}], "resourcesTemplate": template}),
            )),
    )?;
    let checked = repo.check()?;
    assert!(checked.only("error", "wait-cycle")["notes"] == json!([]), "{:#}", checked.report);

    repo.write("teams/shop/all.yaml", "")?;
    repo.replace(FILE, "Static", "GitHubPullRequest")?;
    let checked = repo.check()?;
    checked.assert_clean();
    checked.assert_gap("some of its inputs come from elsewhere");
    Ok(())
}

#[test]
fn it_may_depend_on_any_kind() -> Result<()> {
    let config = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "namespace": "flux-system"});
    let made = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "<< inputs.name >>", "namespace": "flux-system"}});
    let on_apps = json!({"apiVersion": VERSION, "kind": "ResourceSet", "name": "apps", "namespace": "flux-system", "ready": true});
    let repo = Repo::bootstrapped()?;
    let base = set(
        "base",
        json!({"dependsOn": [on_apps], "inputs": [{"name": "settings"}], "resources": [made]}),
    );
    repo.write(FILE, &(set("apps", json!({"dependsOn": [config]})) + &base))?;
    repo.check()?.only("error", "wait-cycle");
    repo.replace(FILE, "\"ready\":true", "\"ready\":false")?;
    repo.check()?.assert_clean();
    repo.replace(
        FILE,
        "\"kind\":\"ResourceSet\",\"name\":\"apps\"",
        "\"kind\":\"ResourceSet\",\"name\":\"app\"",
    )?;
    repo.check()?.only("error", "missing-object");
    Ok(())
}

#[test]
fn a_step_waits_for_the_one_before() -> Result<()> {
    let pod =
        json!({"containers": [{"name": "migrate", "envFrom": [{"secretRef": {"name": "login"}}]}]});
    let metadata = |name| json!({"name": name, "namespace": "flux-system"});
    let job = json!({"resources": [{"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata("migrate"), "spec": {"template": {"spec": pod}}}]});
    let login = json!({"resources": [{"apiVersion": "v1", "kind": "Secret", "metadata": metadata("login")}]});
    let repo = Repo::bootstrapped()?;
    repo.write(FILE, &set("shop", json!({"steps": [job, login]})))?;
    repo.check()?.only("error", "wait-cycle");
    repo.write(FILE, &set("shop", json!({"steps": [login, job]})))?;
    repo.check()?.assert_clean();
    Ok(())
}
