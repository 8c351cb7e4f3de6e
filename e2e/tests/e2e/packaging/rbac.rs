//! The shipped RBAC, on a real API server.

use std::thread;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot::Settings;
use waitknot::admission::{Query, queries};
use waitknot_e2e::chart::{ENGINES, account, render};
use waitknot_e2e::{
    Cluster, ClusterOptions, has_programs, isolated, run, run_with_input, wait_until,
};

use super::chart::settings;
use super::{group_of, items};

/// The Flux Operator's CRD does not come with Flux's.
const RESOURCE_SETS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: resourcesets.fluxcd.controlplane.io}
spec:
  group: fluxcd.controlplane.io
  names: {kind: ResourceSet, plural: resourcesets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

#[test]
fn the_shipped_rbac_is_enough_for_every_host_call_and_lists_no_secret() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["flux", "helm"]) {
        return Ok(());
    }
    isolated(|| {
        let cluster =
            Cluster::start(ClusterOptions { users: &ENGINES.map(account), ..Default::default() })?;
        cluster.apply(RESOURCE_SETS)?;
        cluster.install_flux_crds()?;
        for (engine, account) in ENGINES.map(|engine| (engine, account(engine))) {
            let get = |path: &str| {
                run(cluster.command_as(account, "kubectl")?.args(["get", "--raw", path]))
            };
            let is_forbidden = |path: &str| {
                get(path).is_err_and(|error| error.to_string().contains("(Forbidden)"))
            };
            let a_secret = "/api/v1/namespaces/default/secrets/absent";
            assert!(is_forbidden("/api/v1/services"));

            grant(&cluster, engine, &[])?;
            wait_until("the binding holds", || Ok(get("/api/v1/services").is_ok()))?;
            wait_until("Secrets are closed", || Ok(is_forbidden(a_secret)))?;
            let settings = grant(&cluster, engine, &["readSecrets=true"])?;
            wait_until("Secrets can be got", || Ok(!is_forbidden(a_secret)))?;

            // At once, since each watch lasts a second.
            thread::scope(|scope| {
                for query in queries(&settings) {
                    scope.spawn(move || {
                        make_call(&query, get).unwrap_or_else(|error| panic!("{engine}: {error}"))
                    });
                }
            });
            for resource in ["secrets", "configmaps", "pods"] {
                assert!(
                    is_forbidden(&format!("/api/v1/{resource}")),
                    "{engine} may list {resource}"
                );
            }
            assert_eq!(ask_can_i(&cluster, account).ok(), (engine == "kubewarden").then_some(true));
        }
        Ok(())
    })
}

/// Applies the chart's RBAC alone, and returns the settings that come with it.
fn grant(cluster: &Cluster, engine: &str, values: &[&str]) -> Result<Settings> {
    let mut objects = render(engine, values)?;
    let settings = Settings::from_json(settings(&objects)?.to_string().as_bytes())?;
    objects.retain(|object| object["apiVersion"] == "rbac.authorization.k8s.io/v1");
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())?;
    Ok(settings)
}

/// The requests that a host makes for a query. It finds the resource by discovery, not by our name for it.
fn make_call(query: &Query, get: impl Fn(&str) -> Result<String>) -> Result<()> {
    let root = format!(
        "/{}/{}",
        if group_of(&query.api_version).is_empty() { "api" } else { "apis" },
        query.api_version
    );
    let discovery: Value = serde_json::from_str(&get(&root)?)?;
    let resource = items(&discovery["resources"])
        .find(|resource| resource["kind"] == query.kind)
        .expect(&query.kind);
    assert_eq!(resource["name"], query.resource);
    if query.verb == "list" {
        get(&format!("{root}/{}", query.resource))?;
        get(&format!("{root}/{}?watch=true&timeoutSeconds=1", query.resource))?;
    } else {
        let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
        let error =
            get(&format!("{root}{scope}/{}/absent", query.resource)).unwrap_err().to_string();
        assert!(error.contains("(NotFound)"), "{error}");
    }
    Ok(())
}

fn ask_can_i(cluster: &Cluster, account: &str) -> Result<bool> {
    let review = json!({
        "apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
        "spec": {"user": account, "resourceAttributes": {"verb": "watch", "resource": "services"}},
    });
    let mut kubectl = cluster.command_as(account, "kubectl")?;
    kubectl.args([
        "create",
        "--filename=-",
        "--validate=false",
        "--output=jsonpath={.status.allowed}",
    ]);
    Ok(run_with_input(&mut kubectl, &review.to_string())? == "true")
}
