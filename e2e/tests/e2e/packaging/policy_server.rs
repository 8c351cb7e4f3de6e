//! The PolicyServer that the chart makes, and the way there from a shared one.

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::chart::{self, of_kind, render};
use waitknot_e2e::{Cluster, has_programs, isolated, run};

use super::engines::{KUBEWARDEN_CRDS, cluster_with_crds, helm, validate, variable};
use super::items;

const POLICY: &str = "ClusterAdmissionPolicy";

/// The account that the module's RBAC is bound to.
fn bound_account(objects: &[Value]) -> &Value {
    let bindings = of_kind(objects, "ClusterRoleBinding");
    &bindings
        .into_iter()
        .find(|binding| binding["metadata"]["name"] == "waitknot")
        .expect("a binding")["subjects"][0]
}

#[test]
fn the_policies_have_a_server_and_an_account_of_their_own() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let objects = render("kubewarden", &["kubewarden.namespace=policy"])?;
    let (server, account) =
        (of_kind(&objects, "PolicyServer")[0], &of_kind(&objects, "ServiceAccount")[0]["metadata"]);
    assert_eq!(
        [&server["metadata"]["name"], &server["spec"]["serviceAccountName"], &account["name"]],
        ["waitknot"; 3]
    );
    assert_eq!(account["namespace"], "policy");
    assert_eq!(
        *bound_account(&objects),
        json!({"kind": "ServiceAccount", "name": "waitknot", "namespace": "policy"})
    );
    for spec in of_kind(&objects, POLICY).iter().map(|policy| &policy["spec"]) {
        assert_eq!(
            [&spec["policyServer"], &spec["settings"]["serviceAccount"]],
            ["waitknot", "policy/waitknot"]
        );
    }
    Ok(())
}

#[test]
fn the_api_server_gives_up_before_the_evaluation_does() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    for (webhook, evaluation) in [(2, "12"), (30, "40")] {
        let objects = render("kubewarden", &[&format!("kubewarden.timeoutSeconds={webhook}")])?;
        let env = &of_kind(&objects, "PolicyServer")[0]["spec"]["env"];
        assert_eq!(*env, json!([{"name": "KUBEWARDEN_POLICY_TIMEOUT", "value": evaluation}]));
        for spec in of_kind(&objects, POLICY).iter().map(|policy| &policy["spec"]) {
            // A policy's own limit would replace the server's.
            assert_eq!(
                (&spec["timeoutSeconds"], spec.get("timeoutEvalSeconds")),
                (&json!(webhook), None)
            );
        }
    }
    Ok(())
}

#[test]
fn a_named_server_is_used_as_it_is() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    // `--reuse-values` brings the values of a chart that had no kubewarden.server.
    for values in [
        "kubewarden.policyServer=default",
        "kubewarden.policyServer=default,kubewarden.server=null",
    ] {
        let objects = render("kubewarden", &[values])?;
        assert!(
            of_kind(&objects, "PolicyServer").is_empty()
                && of_kind(&objects, "ServiceAccount").is_empty()
        );
        assert_eq!(bound_account(&objects)["name"], "policy-server");
        let spec = &of_kind(&objects, POLICY)[0]["spec"];
        assert_eq!(
            [&spec["policyServer"], &spec["settings"]["serviceAccount"]],
            ["default", "kubewarden/policy-server"]
        );
        assert_eq!(spec["timeoutEvalSeconds"], 10);
    }
    assert_eq!(
        of_kind(&render("kubewarden", &["kubewarden.server=null"])?, "PolicyServer")[0]["spec"]["replicas"],
        1
    );
    Ok(())
}

#[test]
fn every_value_of_the_server_reaches_a_field_of_kubewardens_crd() -> Result<()> {
    let Some(crds) = variable(KUBEWARDEN_CRDS) else { return Ok(()) };
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["helm"]) {
        return Ok(());
    }
    isolated(|| {
        let cluster = cluster_with_crds(&crds)?;
        let pem = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";
        let term =
            json!({"weight": 1, "podAffinityTerm": {"topologyKey": "kubernetes.io/hostname"}});
        let mut server = json!({
            "image": "mirror/policy-server:v1", "accountPullSecrets": [{"name": "mirror"}], "imagePullSecret": "login",
            "insecureSources": ["registry:5000"], "sourceAuthorities": {"registry:5443": [pem]},
            "verificationConfig": "signatures", "sigstoreTrustConfig": "trust", "replicas": 2,
            "requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "2Gi"},
            "env": [{"name": "KUBEWARDEN_LOG_LEVEL", "value": "warn"}], "annotations": {"team": "platform"},
            "securityContexts": {"pod": {"runAsUser": 1000}}, "priorityClassName": "high",
            "affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [term]}},
            "tolerations": [{"operator": "Exists"}], "webhookPort": 9443, "readinessProbePort": 9081,
        });
        let defaults = super::parse("policies/chart/values.yaml")?;
        let keys = |map: &Value| map.as_object().map(|map| map.keys().cloned().collect::<Vec<_>>());
        assert_eq!(keys(&server), keys(&defaults["kubewarden"]["server"]));

        let mut template = cluster.command("helm")?;
        chart::select(template.args(["template", "--skip-tests"]), "kubewarden", &[]);
        let manifests = run(template.arg(format!("--set-json=kubewarden.server={server}")))?;
        validate(&cluster, &manifests)?;
        let objects: Vec<Value> = serde_saphyr::from_multiple(&manifests)?;
        let given = server.as_object_mut().expect("a map");
        assert_eq!(
            of_kind(&objects, "ServiceAccount")[0].get("imagePullSecrets"),
            given.remove("accountPullSecrets").as_ref()
        );
        let spec = &of_kind(&objects, "PolicyServer")[0]["spec"];
        assert!(items(&spec["env"]).skip(1).eq(items(&given.remove("env").unwrap_or_default())));
        for (key, value) in given {
            assert_eq!(spec[key], *value, "{key}");
        }
        Ok(())
    })
}

#[test]
fn an_install_on_the_shared_server_moves_by_the_steps_that_the_upgrade_gives() -> Result<()> {
    let Some(crds) = variable(KUBEWARDEN_CRDS) else { return Ok(()) };
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["helm"]) {
        return Ok(());
    }
    isolated(|| {
        let cluster = cluster_with_crds(&crds)?;
        let shared_server = |env: Value| {
            let spec = json!({"image": "mirror/server:v1", "replicas": 1, "serviceAccountName": "evaluator", "env": env});
            let metadata = json!({"name": "default"});
            json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "PolicyServer", "metadata": metadata, "spec": spec})
        };
        cluster.apply(&shared_server(json!([])).to_string())?;
        let (shared, account) =
            ("kubewarden.policyServer=default", "kubewarden.serviceAccount=evaluator");
        let refusal = |verb, values: &[&str]| {
            helm(&cluster, verb, "kubewarden", values).unwrap_err().to_string()
        };
        assert!(refusal("install", &[shared]).contains(&format!("set {account}")));
        assert!(refusal("install", &[]).contains("set kubewarden.namespace"));
        cluster.kubectl(&["create", "serviceaccount", "evaluator", "--namespace=kubewarden"])?;
        assert!(
            refusal("install", &["kubewarden.serviceAccount=absent"])
                .contains("no ServiceAccount absent")
        );

        let get = |what: &str, path: &str| {
            cluster.kubectl(&["get", what, &format!("--output=jsonpath={path}")])
        };
        let of_policies =
            |field: &str| get("clusteradmissionpolicies", &format!("{{.items[*].spec.{field}}}"));
        helm(&cluster, "install", "kubewarden", &[shared, account])?;
        assert_eq!(of_policies("timeoutEvalSeconds")?, ["10"; 4].join(" "));
        cluster.apply(
            &shared_server(json!([{"name": "KUBEWARDEN_POLICY_TIMEOUT", "value": "15"}]))
                .to_string(),
        )?;
        helm(&cluster, "upgrade", "kubewarden", &[shared, account])?;
        assert_eq!(of_policies("timeoutEvalSeconds")?, "");

        let steps = refusal("upgrade", &[]);
        assert!(steps.contains(&format!("To stay, set {shared}.")), "{steps}");
        assert_eq!(get("clusterrolebinding/waitknot", "{.subjects[0].name}")?, "evaluator");
        let delete = steps.lines().find_map(|line| line.strip_prefix("2. kubectl ")).expect(&steps);
        cluster.kubectl(&delete.split(' ').collect::<Vec<_>>())?;
        helm(&cluster, "upgrade", "kubewarden", &[])?;
        assert_eq!(of_policies("policyServer")?, ["waitknot"; 4].join(" "));
        assert_eq!(get("clusterrolebinding/waitknot", "{.subjects[0].name}")?, "waitknot");
        assert_eq!(get("policyserver/waitknot", "{.spec.image}")?, "mirror/server:v1");
        assert!(
            refusal("upgrade", &[shared, account])
                .contains("To stay, set kubewarden.policyServer=\"\".")
        );
        Ok(())
    })
}
