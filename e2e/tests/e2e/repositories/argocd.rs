//! Applications and ApplicationSets.

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::has_programs;

use super::{Checked, EARLY_WAVE, Repo, URL, assert_points_at, document, job_before_its_secret};

pub fn application(name: &str, sources: Value) -> String {
    document("argoproj.io/v1alpha1", "Application", ("argocd", name), spec(sources), json!({}))
}

fn spec(sources: Value) -> Value {
    json!({"sources": sources, "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"}})
}

fn application_set(generator: Value, name: &str, path: &str) -> String {
    let template =
        json!({"metadata": {"name": name}, "spec": spec(json!([{"repoURL": URL, "path": path}]))});
    let spec = json!({"generators": [generator], "template": template});
    document("argoproj.io/v1alpha1", "ApplicationSet", ("argocd", "all"), spec, json!({}))
}

#[test]
fn an_app_of_apps_is_followed_and_each_application_appears_once() -> Result<()> {
    let repo = Repo::new()?;
    repo.write(
        "argocd/root.yaml",
        &application("root", json!([{"repoURL": URL, "path": "argocd"}])),
    )?;
    let source = |directory| json!([{"repoURL": URL, "path": "shop", "directory": directory}]);
    repo.write("shop/jobs/migrate.yaml", &job_before_its_secret(EARLY_WAVE))?;
    for directory in [json!({}), json!({"recurse": true, "exclude": "{jobs/*,other.yaml}"})] {
        repo.write("argocd/shop.yaml", &application("shop", source(directory)))?;
        repo.check()?.assert_clean();
    }

    repo.write("argocd/shop.yaml", &application("shop", source(json!({"recurse": true}))))?;
    let checked = repo.check()?;
    assert_points_at(
        checked.only("error", "hook-order"),
        &repo.place_of("shop/jobs/migrate.yaml", "secretRef")?,
    );
    assert_eq!(checked.report["coverage"]["objects"], 4);
    Checked::by(&mut repo.command(&[".", "--entry", "argocd/root.yaml"])?)?
        .only("error", "hook-order");
    Checked::by(&mut repo.command(&["argocd"])?)?.only("error", "hook-order");
    Ok(())
}

#[test]
fn an_application_s_kustomize_options_apply() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    repo.write("shop/kustomization.yaml", "resources: [migrate.yaml]")?;
    repo.write("shop/migrate.yaml", &job_before_its_secret(EARLY_WAVE))?;
    repo.write("shop.yaml", &application("shop", json!([{"repoURL": URL, "path": "shop"}])))?;
    repo.check()?.only("error", "hook-order");

    let options =
        json!({"commonAnnotations": {"argocd.argoproj.io/sync-wave": "0"}, "images": ["a=b:1"]});
    repo.write(
        "shop.yaml",
        &application("shop", json!([{"repoURL": URL, "path": "shop", "kustomize": options}])),
    )?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn application_sets_generate_from_lists_folders_and_files() -> Result<()> {
    let folders = |rules| json!({"git": {"repoURL": URL, "directories": rules}});
    let list = json!({"list": {"elements": [{"app": "shop"}, {"app": "blog"}]}});
    let matrix =
        json!({"matrix": {"generators": [{"list": {"elements": [{"top": "apps"}]}}, list]}});
    let repo = Repo::new()?;
    repo.write("apps/shop/migrate.yaml", &job_before_its_secret(EARLY_WAVE))?;
    repo.write("apps/shop/app.json", r#"{"app": {"name": "shop"}}"#)?;
    repo.write(
        "apps/blog/settings.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: blog}}",
    )?;
    for (generator, name, path) in [
        (list.clone(), "{{app}}", "apps/{{ app }}"),
        (matrix, "{{.app | lower}}", "apps/{{.app}}"),
        (folders(json!([{"path": "apps/*"}])), "{{path[1]}}", "{{path}}"),
        (folders(json!([{"path": "apps/*"}])), "{{ index .path.segments 1 }}", "{{.path.path}}"),
        (
            json!({"git": {"repoURL": URL, "files": [{"path": "apps/**/app.json"}]}}),
            "{{app.name}}",
            "{{path}}",
        ),
    ] {
        repo.write("set.yaml", &application_set(generator, name, path))?;
        let checked = repo.check()?;
        let members = checked.only("error", "hook-order")["members"].to_string();
        assert!(members.contains(r#""name":"shop","namespace":"argocd""#), "{members}");
    }

    let without_shop = folders(json!([{"path": "apps/*"}, {"path": "apps/shop", "exclude": true}]));
    repo.write("set.yaml", &application_set(without_shop, "{{path.basename}}", "{{path}}"))?;
    repo.check()?.assert_clean();
    repo.write(
        "set.yaml",
        &application_set(json!({"pullRequest": {}}), "{{branch}}", "apps/blog"),
    )?;
    repo.check()?.assert_gap("its pullRequest generator is not evaluated");
    Ok(())
}

#[test]
fn another_repository_s_path_is_not_built_from_this_one() -> Result<()> {
    let other = "https://git.example.org/vendor/tool.git";
    let repo = Repo::new()?;
    repo.write(".git/config", "[remote \"origin\"]\n\turl = git@git.example.org:team/fleet.git\n")?;
    repo.write("deploy/migrate.yaml", &job_before_its_secret(EARLY_WAVE))?;
    repo.write("blog/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: blog}}")?;
    repo.write("blog.yaml", &application("blog", json!([{"repoURL": URL, "path": "blog"}])))?;
    for (url, revision) in [(other, "HEAD"), (URL, "v1.2.0")] {
        repo.write(
            "tool.yaml",
            &application(
                "tool",
                json!([{"repoURL": url, "targetRevision": revision, "path": "deploy"}]),
            ),
        )?;
        let checked = repo.check()?;
        checked.assert_clean();
        checked.assert_gap("tool was not built: its source is not this checkout");
    }
    repo.write(
        "tool.yaml",
        &application("tool", json!([{"repoURL": URL, "targetRevision": "main", "path": "deploy"}])),
    )?;
    repo.check()?.only("error", "hook-order");
    Ok(())
}
