//! What one rendering of a chart shows.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use waitknot::Object;
use waitknot_object::pod::Pod;
use waitknot_object::{Json, kinds};

/// Names that no chart has of its own, so that they can be found again in what it renders.
pub const RELEASE: &str = "qrelease";
pub const NAMESPACE: &str = "qnamespace";
pub const PROBE_SECRET: &str = "qsecret";
const HOOK: &str = "helm.sh/hook";
const INSTALL_EVENTS: [&str; 2] = ["pre-install", "post-install"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    Crd {
        group: String,
        kind: String,
        is_skippable: bool,
    },
    Secret {
        name: String,
    },
    Component {
        name: String,
        hook: Vec<String>,
        host_network: bool,
        tolerates: Vec<String>,
        is_daemon_set: bool,
    },
    /// `matches` is JSON.
    Webhook {
        name: String,
        backend: String,
        matches: String,
    },
}

impl Fact {
    pub fn section(&self) -> &'static str {
        match self {
            Self::Crd { .. } => "crds",
            Self::Secret { .. } => "secrets",
            Self::Component { .. } => "components",
            Self::Webhook { .. } => "webhooks",
        }
    }

    pub fn is_variant_of(&self, other: &Self) -> bool {
        let name =
            |fact: &Self| fact.to_json().text("name").map(|name| (fact.section(), name.to_owned()));
        name(self).is_some() && name(self) == name(other)
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Crd { group, kind, is_skippable } => {
                json!({"group": group, "kinds": [kind], "skippable": is_skippable})
            }
            Self::Secret { name } => json!({"name": name}),
            Self::Component { name, hook, host_network, tolerates, is_daemon_set } => json!({
                "name": name, "hook": hook, "hostNetwork": host_network, "tolerates": tolerates,
                "passesLegacyWait": is_daemon_set,
            }),
            Self::Webhook { name, backend, matches } => {
                json!({"name": name, "backend": backend, "matches": matches.parse::<Value>().ok()})
            }
        }
    }
}

pub struct Facts {
    pub all: BTreeSet<Fact>,
    /// The components that do not start without the Secret that a value was made to name.
    pub needing_the_probe: BTreeSet<String>,
}

impl Facts {
    pub fn of(objects: &[Object], chart: &str) -> Self {
        let is_installed =
            |object: &&Object| object.annotation(HOOK).is_none() || !events(object).is_empty();
        let objects: Vec<&Object> = objects.iter().filter(is_installed).collect();
        let is_own_secret = |object: &&&Object| {
            object.is(kinds::SECRET) && ["", NAMESPACE].contains(&object.namespace())
        };
        let makes_the_probe =
            objects.iter().filter(is_own_secret).any(|secret| secret.name() == PROBE_SECRET);
        let mut facts = Self { all: BTreeSet::new(), needing_the_probe: BTreeSet::new() };
        for object in &objects {
            facts.all.extend(crd(object));
            facts.all.extend(
                object.items("webhooks").iter().filter_map(|spec| webhook(spec, &objects, chart)),
            );
            let Some(pod) =
                Pod::of(object).filter(|pod| pod.replicas() > 0 && !object.is(kinds::CRON_JOB))
            else {
                continue;
            };
            facts.all.insert(component(pod, chart));
            let needs_it = pod
                .needed_to_start()
                .iter()
                .any(|one| one.kind == kinds::SECRET && one.name == PROBE_SECRET);
            facts
                .needing_the_probe
                .extend((needs_it && !makes_the_probe).then(|| component_name(object, chart)));
        }
        let names = objects.iter().filter(is_own_secret).map(|secret| secret.name());
        let pattern = |name: &str| {
            name.replace(&format!("{RELEASE}-{chart}"), "{fullname}").replace(RELEASE, "{release}")
        };
        let is_regular = |name: &&str| !name.contains(PROBE_SECRET) && !name.contains(NAMESPACE);
        facts.all.extend(names.filter(is_regular).map(|name| Fact::Secret { name: pattern(name) }));
        facts
    }
}

fn events(object: &Object) -> Vec<String> {
    object
        .annotation_list(HOOK)
        .filter(|event| INSTALL_EVENTS.contains(event))
        .map(str::to_owned)
        .collect()
}

fn crd(object: &Object) -> Option<Fact> {
    let (group, kind) = object.defined_kind()?;
    let is_skippable = !object.template().is_some_and(|file| file.contains("/templates/"));
    Some(Fact::Crd { group: group.to_owned(), kind: kind.to_owned(), is_skippable })
}

/// Without the release's name, and without the number or the random word that ends the name of many Jobs.
fn component_name(workload: &Object, chart: &str) -> String {
    let name = workload.name().replace(&format!("{RELEASE}-"), "").replace(RELEASE, chart);
    let is_varying = |end: &str| {
        workload.is(kinds::JOB) && (end.is_empty() || end.contains(|c: char| c.is_ascii_digit()))
    };
    let mut name = name.as_str();
    while let Some((start, _)) = name.rsplit_once('-').filter(|(_, end)| is_varying(end)) {
        name = start;
    }
    name.to_owned()
}

fn component(pod: Pod<'_>, chart: &str) -> Fact {
    let keys =
        pod.spec.items("tolerations").iter().map(|one| one.text("key").unwrap_or("*").to_owned());
    Fact::Component {
        name: component_name(pod.workload, chart),
        hook: events(pod.workload),
        host_network: pod.host_network(),
        tolerates: keys.collect(),
        is_daemon_set: pod.workload.is(kinds::DAEMON_SET),
    }
}

/// `None` unless it fails closed, matches without CEL, and is served by a workload of the chart.
fn webhook(spec: &Value, objects: &[&Object], chart: &str) -> Option<Fact> {
    if spec["failurePolicy"] == "Ignore"
        || spec.items("rules").is_empty()
        || !spec.items("matchConditions").is_empty()
    {
        return None;
    }
    let name = spec.text("clientConfig.service.name")?;
    let service =
        objects.iter().find(|object| object.is(kinds::SERVICE) && object.name() == name)?;
    let mut pods =
        objects.iter().filter_map(|object| Pod::of(object)).filter(|pod| !pod.runs_once());
    let backend = pods.find(|pod| {
        pod.replicas() > 0 && pod.labels().have(service.at("spec.selector")) == Some(true)
    })?;
    let kept = ["rules", "namespaceSelector", "objectSelector"].into_iter();
    let kept = kept.filter(|key| !spec[key].is_null() && spec[key] != json!({}));
    let matches =
        Value::Object(kept.map(|key| (key.to_owned(), spec[key].clone())).collect()).to_string();
    // As variables, they match nothing for sure.
    let general =
        |text: &str| text.replace(NAMESPACE, "${namespace}").replace(RELEASE, "${release}");
    Some(Fact::Webhook {
        name: general(spec.text("name")?),
        backend: component_name(backend.workload, chart),
        matches: general(&matches),
    })
}
