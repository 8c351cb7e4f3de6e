//! The real API server is the oracle for webhook matching, and for what a lockout does.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot::{Finding, Install, Object, Rule, Settings};
use waitknot_e2e::{
    Cluster, ClusterOptions, Webhook, has_programs, isolated, run_with_input, wait_until,
};

const WEBHOOKS: usize = 120;
const SEED: u64 = 0x5eed;

/// SplitMix64, so that the pairs are the same everywhere.
struct Dice(u64);

impl Dice {
    fn pick(&mut self, choices: Value) -> Value {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        choices[(mixed >> 33) as usize % choices.as_array().map_or(1, Vec::len)].clone()
    }

    fn rule(&mut self) -> Value {
        json!({
            "operations": self.pick(json!([["CREATE"], ["*"], ["CREATE", "UPDATE"], ["CREATE"], ["DELETE"]])),
            "apiGroups": self.pick(json!([["*"], ["*"], ["*"], [""], ["", "apps"], ["example.org", "autoscaling"]])),
            "apiVersions": self.pick(json!([["*"], ["v1"], ["v1"], ["v2"], ["v1beta1"]])),
            "resources": self.pick(json!([
                ["*"], ["*"], ["*/*"], ["pods"], ["pods/*"], ["pods/binding"], ["*/status"], ["namespaces", "clusterroles"],
                ["configmaps", "deployments"], ["policies", "horizontalpodautoscalers"],
            ])),
            "scope": self.pick(json!(["*", "*", "*", "Namespaced", "Cluster"])),
        })
    }

    fn selector(&mut self, key: &str, value: &str) -> Value {
        let expression = |operator, values: &[&str]| json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]});
        self.pick(json!([
            {}, {}, {}, {}, {"matchLabels": {key: value}}, expression("In", &[value, "x"]), expression("NotIn", &[value]),
            expression("Exists", &[]), expression("DoesNotExist", &[]),
        ]))
    }

    fn webhook(&mut self, number: usize) -> Value {
        let condition = |expression| json!([{"name": "condition", "expression": expression}]);
        let by_namespace =
            [self.selector("tier", "gold"), self.selector("kubernetes.io/metadata.name", "plain")];
        json!({
            "name": format!("w{number}.example.org"), "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "rules": [self.rule(), self.rule()],
            "matchPolicy": self.pick(json!(["Exact", "Equivalent"])),
            "namespaceSelector": self.pick(json!(by_namespace)),
            "objectSelector": self.selector("tier", "gold"),
            "matchConditions": self.pick(json!([
                [], [], [], [], condition("request.resource.resource != 'configmaps'"),
                condition("request.operation == 'CREATE' && request.resource.group == ''"),
            ])),
        })
    }
}

fn object(
    api_version: &str,
    kind: &str,
    namespace: Option<&str>,
    tier: Option<&str>,
    rest: Value,
) -> Value {
    let labels = tier.map_or(json!({"app": "guard"}), |tier| json!({"app": "guard", "tier": tier}));
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "subject", "namespace": namespace, "labels": labels}});
    rest.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}

fn named(mut object: Value, name: &str) -> Value {
    object["metadata"]["name"] = name.into();
    object
}

fn deployment(namespace: &str, tier: Option<&str>) -> Value {
    let pod = pod(namespace, tier);
    let template = json!({"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]});
    object(
        "apps/v1",
        "Deployment",
        Some(namespace),
        tier,
        json!({"spec": {"selector": {"matchLabels": {"app": "guard"}}, "template": template}}),
    )
}

fn pod(namespace: &str, tier: Option<&str>) -> Value {
    object(
        "v1",
        "Pod",
        Some(namespace),
        tier,
        json!({"spec": {"containers": [{"name": "main", "image": "guard"}]}}),
    )
}

fn service(namespace: &str) -> Value {
    named(
        object(
            "v1",
            "Service",
            Some(namespace),
            None,
            json!({"spec": {"selector": {"app": "guard"}, "ports": [{"port": 443}]}}),
        ),
        "guard",
    )
}

fn configuration(webhooks: &[Value]) -> Value {
    object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        None,
        None,
        json!({"webhooks": webhooks}),
    )
}

fn served_in(namespace: &str, webhook: &Value) -> Value {
    let mut webhook = webhook.clone();
    webhook["clientConfig"] = json!({"service": {"name": "guard", "namespace": namespace}});
    configuration(&[webhook])
}

/// Two namespaces, and a kind in two versions.
fn surroundings() -> Vec<Value> {
    let version = |name, storage| json!({"name": name, "served": true, "storage": storage, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let names = json!({"kind": "Policy", "plural": "policies"});
    let spec = json!({"group": "example.org", "scope": "Namespaced", "names": names, "versions": [version("v1", true), version("v2", false)]});
    let mut objects = vec![named(
        object(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            None,
            None,
            json!({"spec": spec}),
        ),
        "policies.example.org",
    )];
    for (namespace, tier) in [("gold", Some("gold")), ("plain", None)] {
        objects.push(named(object("v1", "Namespace", None, tier, json!({})), namespace));
        objects.push(named(
            object("v1", "ServiceAccount", Some(namespace), None, json!({})),
            "default",
        ));
    }
    objects
}

fn subjects() -> Vec<Value> {
    let scaling = json!({"spec": {"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "x"}}});
    vec![
        object("v1", "ConfigMap", Some("gold"), Some("gold"), json!({})),
        object("v1", "ConfigMap", Some("plain"), None, json!({})),
        object("v1", "Namespace", None, Some("gold"), json!({})),
        object("v1", "Namespace", None, Some("tin"), json!({})),
        object("rbac.authorization.k8s.io/v1", "ClusterRole", None, None, json!({})),
        deployment("plain", Some("tin")),
        object("autoscaling/v2", "HorizontalPodAutoscaler", Some("gold"), None, scaling),
        object("example.org/v1", "Policy", Some("plain"), Some("gold"), json!({})),
        object("example.org/v2", "Policy", Some("gold"), None, json!({})),
    ]
}

fn findings(objects: impl IntoIterator<Item = Object>) -> Vec<Finding> {
    let mut install = Install::default();
    install.extend(surroundings().into_iter().filter_map(Object::new).chain(objects));
    waitknot::analyse(&install, &Settings::default()).findings
}

/// A release that creates `subject` races the webhook exactly when the webhook is called for it.
fn we_say_called(webhook: &Value, subject: &Value) -> Option<bool> {
    let release = Object::new(object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        Some("default"),
        None,
        json!({}),
    ))?;
    let backend = [served_in("default", webhook), service("default"), deployment("default", None)]
        .into_iter()
        .filter_map(Object::new);
    let all = backend.chain([Object::new(subject.clone())?.applied_by(&release), release]);
    Some(findings(all).iter().any(|finding| finding.rule == Rule::WebhookRace))
}

/// A backend is locked out exactly when its webhook is called for its pod, or for that pod's binding.
fn lockout(webhook: &Value, namespace: &str, tier: Option<&str>) -> Option<Finding> {
    let all = [served_in(namespace, webhook), service(namespace), deployment(namespace, tier)];
    findings(all.into_iter().filter_map(Object::new))
        .into_iter()
        .find(|finding| finding.rule == Rule::WebhookLockout)
}

/// What the control plane writes for a backend is not sent here, so such a lockout says nothing of its pod.
fn is_of_the_control_plane(lockout: &Finding) -> bool {
    ["Node", "Lease", "EndpointSlices"].iter().any(|kind| lockout.chain[0].reason.contains(kind))
}

fn create(cluster: &Cluster, object: &Value) -> Result<String> {
    run_with_input(
        cluster.command("kubectl")?.args([
            "create",
            "--dry-run=server",
            "--validate=false",
            "--filename=-",
        ]),
        &object.to_string(),
    )
}

fn start() -> Result<Cluster> {
    let cluster = Cluster::start(ClusterOptions::default())?;
    cluster
        .apply(&json!({"apiVersion": "v1", "kind": "List", "items": surroundings()}).to_string())?;
    cluster.kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"])?;
    Ok(cluster)
}

#[test]
fn we_say_called_exactly_when_the_api_server_calls() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let cluster = start()?;
        for namespace in ["gold", "plain"] {
            cluster.apply(&named(pod(namespace, None), "unbound").to_string())?;
        }
        let mut dice = Dice(SEED);
        let mut webhooks: Vec<Value> = (0..WEBHOOKS).map(|number| dice.webhook(number)).collect();
        let (called, mut servers) = (Arc::new(Mutex::new(BTreeSet::new())), Vec::new());
        for (number, webhook) in webhooks.iter_mut().enumerate() {
            let called = called.clone();
            let server = Webhook::admission(move |request| {
                // The API server writes objects of its own now and then.
                if request["dryRun"] == true {
                    called.lock().unwrap().insert(number);
                }
                json!({"allowed": true})
            })?;
            (webhook["clientConfig"], webhook["timeoutSeconds"]) =
                (server.client_config(), 30.into());
            servers.push(server);
        }
        let take = || std::mem::take(&mut *called.lock().unwrap());
        cluster.apply(&configuration(&webhooks).to_string())?;
        wait_until("the webhooks are called", || {
            create(&cluster, &subjects()[0]).map(|_| !take().is_empty())
        })?;

        let mut pairs = Vec::new();
        for subject in subjects() {
            create(&cluster, &subject)?;
            let calls = take();
            pairs.extend(webhooks.iter().enumerate().map(|(n, hook)| {
                (calls.contains(&n), we_say_called(hook, &subject), hook, subject.clone())
            }));
        }
        for (namespace, tier) in [("gold", None), ("plain", Some("gold"))] {
            create(&cluster, &pod(namespace, tier))?;
            let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "unbound"}, "target": {"name": "node"}});
            let url =
                format!("--raw=/api/v1/namespaces/{namespace}/pods/unbound/binding?dryRun=All");
            run_with_input(
                cluster.command("kubectl")?.args(["create", &url, "--filename=-"]),
                &binding.to_string(),
            )?;
            let calls = take();
            for (n, hook) in webhooks.iter().enumerate() {
                let ours = lockout(hook, namespace, tier);
                if !ours.as_ref().is_some_and(is_of_the_control_plane) {
                    pairs.push((
                        calls.contains(&n),
                        Some(ours.is_some()),
                        hook,
                        pod(namespace, tier),
                    ));
                }
            }
        }

        let wrong: Vec<_> = pairs
            .iter()
            .filter(|pair| Some(pair.0) != pair.1)
            .map(|(real, _, hook, subject)| format!("called: {real}\n{hook}\n{subject}"))
            .collect();
        ensure!(
            wrong.is_empty(),
            "{} of {} pairs differ, such as\n{}",
            wrong.len(),
            pairs.len(),
            wrong[0]
        );
        let calls = pairs.iter().filter(|pair| pair.0).count();
        ensure!(
            pairs.len() >= 500 && calls >= 100 && pairs.len() - calls >= 100,
            "{calls} calls in {} pairs",
            pairs.len()
        );
        Ok(())
    })
}

#[test]
fn a_reported_lockout_refuses_the_backend_s_pod_until_the_fix_is_applied() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let cluster = start()?;
        let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
        let mut webhook = json!({"name": "pods.example.org", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": [rule]});
        let finding = lockout(&webhook, "gold", None).context("no lockout is reported")?;
        let is_refused = |namespace| {
            create(&cluster, &pod(namespace, None))
                .is_err_and(|error| error.to_string().contains("failed calling webhook"))
        };

        cluster.apply(&service("gold").to_string())?;
        cluster.apply(&served_in("gold", &webhook).to_string())?;
        wait_until("the backend's pod is refused", || Ok(is_refused("gold")))?;

        let fix = &finding.fixes[0].description;
        let expression =
            &fix[fix.find('{').context("no selector")?..=fix.rfind('}').context("no selector")?];
        webhook["namespaceSelector"] =
            json!({"matchExpressions": [serde_json::from_str::<Value>(expression)?]});
        cluster.apply(&served_in("gold", &webhook).to_string())?;
        wait_until("the backend's pod is admitted", || {
            Ok(create(&cluster, &pod("gold", None)).is_ok())
        })?;
        ensure!(is_refused("plain"), "the fix must exempt the backend alone");
        Ok(())
    })
}
