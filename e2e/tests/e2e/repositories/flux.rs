//! Entry points, and builds as kustomize-controller makes them.

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::has_programs;

use super::{
    Checked, Repo, after, assert_points_at, chart_repository, document, git_repository, knot,
    layer, release,
};

const APPS: &str = "clusters/prod/apps.yaml";

#[test]
fn a_patch_of_a_child_s_patches_reaches_the_grandchild() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "layers", json!({})))?;
    repo.write("layers/shop.yaml", &layer("shop", "shop", json!({"targetNamespace": "shop"})))?;
    repo.write("shop/releases.yaml", &(release("api", after("db")) + &release("db", json!({}))))?;
    repo.check()?.assert_clean();

    let add = |path: &str, value, target| json!([{"patch": json!([{"op": "add", "path": path, "value": value}]).to_string(), "target": target}]);
    let inner = add("/spec/dependsOn", json!([{"name": "api"}]), json!({"name": "db"}));
    repo.write(
        APPS,
        &layer(
            "apps",
            "layers",
            json!({"patches": add("/spec/patches", inner, json!({"kind": "Kustomization"}))}),
        ),
    )?;
    let checked = repo.check()?;
    let found = checked.only("error", "wait-cycle");
    assert_eq!(found["subject"]["namespace"], "shop");
    assert_points_at(found, &repo.place_of("shop/releases.yaml", "dependsOn")?);
    Ok(())
}

#[test]
fn an_overlay_s_dependency_is_shown_in_its_patch_and_stays_in_its_cluster() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    repo.write("apps/base/kustomization.yaml", "resources: [releases.yaml]")?;
    repo.write(
        "apps/base/releases.yaml",
        &(release("api", json!({})) + &release("db", json!({})) + &chart_repository()),
    )?;
    for (cluster, first, second) in [("east", "api", "db"), ("west", "db", "api")] {
        repo.write(
            &format!("clusters/{cluster}/apps.yaml"),
            &layer("apps", &format!("apps/{cluster}"), json!({})),
        )?;
        repo.write(
            &format!("apps/{cluster}/kustomization.yaml"),
            "{resources: [../base], patches: [{path: order.yaml}]}",
        )?;
        repo.write(&format!("apps/{cluster}/order.yaml"), &release(second, after(first)))?;
    }
    let checked = repo.check()?;
    checked.assert_clean();
    assert_eq!(checked.installs(), ["clusters/east", "clusters/west"]);

    repo.write("apps/west/order.yaml", &knot())?;
    let checked = repo.check()?;
    let found = checked.only("error", "wait-cycle");
    assert_eq!(found["cluster"], "clusters/west");
    assert_points_at(found, &repo.place_of("apps/west/order.yaml", "dependsOn")?);
    Checked::by(&mut repo.command(&[".", "--entry", "clusters/east"])?)?.assert_clean();
    Checked::by(&mut repo.command(&[".", "--entry", "clusters/west"])?)?
        .only("error", "wait-cycle");
    Checked::by(&mut repo.command(&["clusters/west"])?)?.only("error", "wait-cycle");
    Ok(())
}

#[test]
fn a_patch_of_a_workload_merges_its_containers() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::new()?;
    repo.write("job.yaml", &super::job_before_its_secret(super::EARLY_WAVE))?;
    let containers = json!([{"name": "migrate", "image": "registry.example.org/other"}]);
    let spec = json!({"template": {"spec": {"containers": containers}}});
    let patch = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate"}, "spec": spec});
    let patches = json!([{"patch": patch.to_string(), "target": {"kind": "Job"}}]);
    repo.write(
        "kustomization.yaml",
        &json!({"resources": ["job.yaml"], "namePrefix": "a-", "patches": patches}).to_string(),
    )?;
    assert_points_at(
        repo.check()?.only("error", "hook-order"),
        &repo.place_of("job.yaml", "secretRef")?,
    );
    Ok(())
}

#[test]
fn variables_come_from_a_sibling_s_config_map_and_reach_components() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    let spec = json!({"components": ["../part"], "postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}});
    repo.write(APPS, &(layer("apps", "apps", spec) + &layer("vars", "vars", json!({}))))?;
    repo.write("apps/api.yaml", &release("api", after("db")))?;
    repo.write(
        "part/kustomization.yaml",
        "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [db.yaml]}",
    )?;
    repo.write("part/db.yaml", &release("db", after("${FIRST:=api}")))?;
    let vars = "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {FIRST: api}}";
    repo.write("vars/vars.yaml", vars)?;
    assert_points_at(
        repo.check()?.only("error", "wait-cycle"),
        &repo.place_of("part/db.yaml", "dependsOn")?,
    );

    repo.replace("vars/vars.yaml", "name: vars", "name: others")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_missing_dependency_is_an_error_only_when_nothing_could_hide_it() -> Result<()> {
    let elsewhere = json!({"sourceRef": {"kind": "GitRepository", "name": "tenant"}});
    let hiding = [
        git_repository("tenant", "https://git.example.org/other/tenant")
            + &layer("tenant", "apps", elsewhere),
        document(
            "fluxcd.controlplane.io/v1",
            "ResourceSet",
            ("flux-system", "set"),
            json!({"inputsFrom": [{"kind": "ResourceSetInputProvider", "name": "branches"}]}),
            json!({}),
        ),
        release("${NAME}", json!({})),
        "a: [".to_owned(),
    ];
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "apps", json!({})))?;
    repo.write("apps/api.yaml", &release("api", after("db")))?;
    repo.check()?.only("error", "missing-dependency");
    for text in hiding {
        repo.write("clusters/prod/more.yaml", &text)?;
        let checked = Checked::by(&mut repo.command(&[".", "--allow-incomplete"])?)?;
        checked.only("warning", "missing-dependency");
    }
    repo.write("clusters/prod/more.yaml", &layer("gone", "nowhere", json!({})))?;
    let checked = repo.check()?;
    checked.only("error", "failed-build");
    assert_eq!(checked.findings("warning")[0]["rule"], "missing-dependency");
    Ok(())
}

#[test]
fn unreached_files_are_checked_apart_from_the_cluster() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "apps", json!({})))?;
    repo.write("apps/releases.yaml", &(release("api", after("db")) + &release("db", json!({}))))?;
    repo.write("apps/old/db.yaml", &release("db", after("api")))?;
    repo.write(".sourceignore", "old/\n")?;
    let checked = repo.check()?;
    checked.assert_clean();
    assert_eq!(
        checked.report["coverage"]["installs"][0]["installers"],
        json!({"HelmRelease": 2, "Kustomization": 2})
    );

    repo.write(
        "drafts/layers.yaml",
        &(layer("one", "one", after("two")) + &layer("two", "two", after("one"))),
    )?;
    assert_points_at(
        repo.check()?.only("error", "wait-cycle"),
        &repo.place_of("drafts/layers.yaml", "dependsOn")?,
    );
    Ok(())
}

#[test]
fn an_artifact_is_waited_for_like_any_source() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    let spec = json!({
        "sources": [{"alias": "git", "kind": "GitRepository", "name": "flux-system"}],
        "artifacts": [{"name": "apps", "copy": [{"from": "@git/apps/**", "to": "@artifact/"}]}],
    });
    let generator = document(
        "source.extensions.fluxcd.io/v1beta1",
        "ArtifactGenerator",
        ("flux-system", "all"),
        spec,
        json!({}),
    );
    repo.write("sources/generator.yaml", &generator)?;
    repo.write("apps/api.yaml", &release("api", json!({})))?;
    let apps =
        layer("apps", ".", json!({"sourceRef": {"kind": "ExternalArtifact", "name": "apps"}}));
    repo.write(APPS, &(layer("sources", "sources", json!({})) + &apps))?;
    let checked = repo.check()?;
    checked.assert_clean();
    assert_eq!(checked.installs(), ["clusters/prod"]);

    repo.write(APPS, &(layer("sources", "sources", after("apps")) + &apps))?;
    repo.check()?.only("error", "wait-cycle");
    Ok(())
}

#[test]
fn an_encrypted_secret_counts_by_its_name_unless_it_is_the_key() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    let decrypts = json!({"decryption": {"provider": "sops", "secretRef": {"name": "key"}}, "dependsOn": [{"name": "apps"}]});
    repo.write(
        APPS,
        &(layer("apps", "apps", json!({"wait": true})) + &layer("secrets", "secrets", decrypts)),
    )?;
    let encrypted = |name: &str| {
        let metadata = json!({"name": name, "namespace": "flux-system"});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"a": "ENC[x]"}, "sops": {"age": []}}).to_string()
    };
    repo.write("secrets/key.sops.yaml", &encrypted("key"))?;
    repo.write(
        "apps/api.yaml",
        &release("api", json!({"valuesFrom": [{"kind": "Secret", "name": "login"}]})),
    )?;
    repo.check()?.assert_clean();

    repo.write("secrets/login.sops.yaml", &encrypted("login"))?;
    repo.check()?.only("error", "wait-cycle");
    repo.write(
        ".tasks/bootstrap.yaml",
        "cmds: ['sops -d secrets/login.sops.yaml | kubectl apply -f -']",
    )?;
    repo.check()?.assert_clean();
    repo.write(".tasks/bootstrap.yaml", "")?;
    repo.write("bootstrap/login.sops.yaml", &encrypted("login"))?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_secret_in_a_bootstrap_template_is_there_before_its_store() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "apps", json!({})))?;
    let resource = |kind: &str, spec| {
        let metadata = json!({"name": "vault", "namespace": "apps"});
        json!({"apiVersion": "external-secrets.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
    };
    let store = resource(
        "SecretStore",
        json!({"provider": {"vault": {"auth": {"tokenSecretRef": {"name": "token"}}}}}),
    );
    let token = resource(
        "ExternalSecret",
        json!({"secretStoreRef": {"name": "vault"}, "target": {"name": "token"}}),
    );
    repo.write("apps/all.yaml", &format!("{store}\n---\n{token}\n"))?;
    repo.write("waitknot.yaml", "provided: ['crd:external-secrets.io']")?;
    repo.check()?.only("warning", "wait-cycle");
    let template = "{% if vault %}\napiVersion: v1\nkind: Secret\nmetadata: {name: token, namespace: apps}\n\
                    stringData:\n  token: {{ vault.token }}\n{% endif %}\n";
    repo.write("bootstrap/secrets.yaml.j2", template)?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn what_a_helmfile_or_a_bootstrap_script_installs_is_there_before_flux() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &layer("apps", "apps", json!({})))?;
    let issuer =
        "---\n{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: own}}\n";
    repo.write(
        "apps/all.yaml",
        &(release("cert-manager", json!({"values": {"crds": {"enabled": true}}})) + issuer),
    )?;
    repo.check()?.only("error", "crd-order");
    repo.write(
        "setup/helmfile.yaml.gotmpl",
        "releases:\n  - name: certificates\n    chart: jetstack/cert-manager\n",
    )?;
    repo.check()?.assert_clean();

    repo.write("setup/helmfile.yaml.gotmpl", "")?;
    repo.write(
        "scripts/bootstrap.sh",
        "# cert-manager comes later\nhelm install cert-manager-policies",
    )?;
    repo.check()?.only("error", "crd-order");
    repo.write("scripts/bootstrap.sh", "helm install certificates jetstack/cert-manager")?;
    repo.check()?.assert_clean();
    Ok(())
}

#[test]
fn a_folder_given_beside_the_repository_joins_its_cluster() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write(APPS, &release("api", after("db")))?;
    repo.write("extra/db.yaml", &release("db", after("api")))?;
    Checked::by(&mut repo.command(&["clusters", "extra"])?)?.only("error", "wait-cycle");
    Ok(())
}

#[test]
fn the_flux_operator_s_values_name_the_entry_point_of_an_artifact_made_from_a_subfolder()
-> Result<()> {
    let repo = Repo::new()?;
    let from_artifact = json!({"sourceRef": {"kind": "OCIRepository", "name": "flux-system"}});
    repo.write("kubernetes/start/apps.yaml", &layer("apps", "./apps", from_artifact))?;
    repo.write("kubernetes/apps/api.yaml", &release("api", after("db")))?;
    repo.check()?.only("warning", "missing-dependency");
    repo.write(
        "kubernetes/operator/values.yaml",
        "instance: {sync: {kind: OCIRepository, path: ./start}}",
    )?;
    repo.check()?.only("error", "missing-dependency");
    Ok(())
}
