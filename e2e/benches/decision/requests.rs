//! The requests that are timed, and what the cluster holds beside its fleet.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot_e2e::chart::{of_kind, render};
use waitknot_e2e::releases::{fleet, fleet_reference, fleet_release, payload};

use crate::hosts::OwnHost;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Baseline {
    Accept,
    Decode,
    SameCalls,
    OneList,
}

impl Baseline {
    pub fn title(self) -> &'static str {
        match self {
            Self::Accept => "accepting at once",
            Self::Decode => "only decoding",
            Self::SameCalls => "the same calls",
            Self::OneList => "one list",
        }
    }
}

pub struct Case {
    pub name: &'static str,
    pub request: Value,
    /// The chart's policy for it.
    pub policy: Value,
    /// How the reply starts. Empty when it allows without a word.
    pub says: &'static str,
    pub baselines: &'static [Baseline],
    pub suits_rego: bool,
    /// The host calls that the module makes for it.
    pub calls: Vec<(String, String)>,
}

impl Case {
    /// The module to run, and its settings.
    pub fn module(&self, baseline: Option<Baseline>) -> (&'static str, Value) {
        let lists_releases =
            |call: &&(String, String)| call.0.starts_with("list") && call.1.contains("HelmRelease");
        match baseline {
            None => ("admission", self.policy["settings"].clone()),
            Some(Baseline::Accept) => ("accept", self.policy["settings"].clone()),
            Some(Baseline::Decode) => ("decode", json!({})),
            Some(Baseline::SameCalls) => ("replay", json!({"calls": self.calls})),
            Some(Baseline::OneList) => {
                ("replay", json!({"calls": [self.calls.iter().find(lists_releases)]}))
            }
        }
    }
}

/// A release that waits for one which is yet to come, and a webhook on pods with its backend.
pub fn bystanders() -> Vec<Value> {
    let mut pending = new_release("pending", [json!({"name": "latecomer"}), fleet_reference(1)]);
    pending["status"] = json!({"conditions": []});
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let elsewhere =
        json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["team-0"]});
    let webhook = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "guard"},
        "webhooks": [{
            "name": "guard.example.org", "rules": [rule], "namespaceSelector": {"matchExpressions": [elsewhere]},
            "clientConfig": {"service": {"namespace": "team-0", "name": "app-0-0"}},
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
        }],
    });
    vec![pending, webhook]
}

fn new_release(name: &str, depends_on: [Value; 2]) -> Value {
    let mut release = fleet_release(0);
    release["metadata"] = json!({"namespace": "team-0", "name": name});
    (release["spec"]["dependsOn"], release["status"]) = (json!(depends_on), Value::Null);
    release
}

pub fn cases(size: usize, secret: &Value, host: &OwnHost) -> Result<Vec<Case>> {
    let chart = render("kubewarden", &["mode=enforce"])?;
    let policies = of_kind(&chart, "ClusterAdmissionPolicy");
    let case = |name,
                object: &Value,
                old: Option<&Value>,
                says,
                baselines: &'static [Baseline]|
     -> Result<Case> {
        let mut request = payload(object, old, &Value::Null)["request"].take();
        let kind = object["kind"].as_str().context("no kind")?;
        let resource = format!("{}s", kind.to_lowercase());
        (request["kind"]["kind"], request["resource"]["resource"]) =
            (kind.into(), resource.as_str().into());
        let is_for_it = |policy: &&&Value| {
            policy["spec"]["rules"].to_string().contains(&format!("\"{resource}\""))
        };
        let policy = policies.iter().find(is_for_it).context("no policy")?["spec"].clone();
        let calls = host.calls_for(&json!({"request": request, "settings": policy["settings"]}));
        Ok(Case {
            name,
            request,
            policy,
            says,
            baselines,
            suits_rego: baselines.contains(&Baseline::OneList),
            calls,
        })
    };

    let (first, last) = (fleet_release(0), fleet_reference(size - 1));
    let mut labelled = first.clone();
    labelled["metadata"]["labels"]["tier"] = "gold".into();
    let mut knotted = first.clone();
    knotted["spec"]["dependsOn"] = json!([last]);
    let mut deployment = fleet(1).last().context("no Deployment")?;
    deployment["metadata"] = json!({"namespace": "team-1", "name": "newcomer"});
    let allowed = new_release("newcomer", [last.clone(), fleet_reference(size / 3)]);
    let denied = new_release("latecomer", [last, json!({"name": "pending"})]);

    let context = &[Baseline::SameCalls, Baseline::OneList];
    let gate = &[Baseline::Decode, Baseline::SameCalls];
    [
        case("a release, allowed", &allowed, None, "", context),
        case("a release, denied", &denied, None, "error[wait-cycle]", context),
        case(
            "a release whose knot holds up all others",
            &knotted,
            Some(&first),
            "warning[wait-cycle]",
            context,
        ),
        case(
            "a label's update, which adds no wait",
            &labelled,
            Some(&first),
            "",
            &[Baseline::Accept],
        ),
        case(
            "a Deployment, under a webhook on pods",
            &deployment,
            None,
            "",
            &[Baseline::SameCalls],
        ),
        case("the Helm gate, on a 500 kB Secret", secret, None, "", gate),
    ]
    .into_iter()
    .collect()
}
