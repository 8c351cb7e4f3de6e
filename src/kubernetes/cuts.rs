//! How to cut the waits of a pod.

use serde_json::json;
use waitknot_object::Json;
use waitknot_object::pod::Pod;

use super::nodes::NOT_READY;
use crate::catalog::Need;
use crate::model::{DraftEdit, DraftFix, Site};
use crate::report::Harm;

pub(crate) fn use_node_resolver(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let field = Pod::of(&site.model.view[site.object])?.field("dnsPolicy");
    let price = "its pods use the node's resolver, which knows no Service";
    Some(vec![site.set(site.object, field, json!("Default")).costs(Harm::Alters, price)])
}

pub(super) fn retry_instead(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let (name, other) = (site.name(), site.provider_name());
    let fix = site
        .remove(format!("have {name} retry by itself instead of blocking on {other}"))
        .by_hand();
    Some(vec![fix.costs(
        Harm::Hazards,
        format!("it starts before {other} is there, and must cope with that"),
    )])
}

/// For a pod that waits for its own name. Only a headless Service has names for its pods.
pub(super) fn publish_early(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let publish = site.set(site.provider, "spec.publishNotReadyAddresses", json!(true));
    let publish =
        publish.costs(Harm::Alters, "clients of that Service also reach pods that are not ready");
    let is_headless = site.model.view[site.provider].at("spec.clusterIP") == "None";
    Some(is_headless.then_some(publish).into_iter().chain(retry_instead(site)?).collect())
}

const MAY_LAND_ELSEWHERE: &str = "its pods may land on nodes that were not meant for them";

pub(super) fn drop_node_selector(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let Need::NodeLabel(key) = site.need? else { return None };
    let fix = DraftFix::new(
        run_without(site, key),
        [DraftEdit::remove(site.object, site.field.key(key))],
    );
    Some(vec![fix.costs(Harm::Alters, MAY_LAND_ELSEWHERE)])
}

pub(super) fn drop_node_affinity(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let Need::NodeLabel(key) = site.need? else { return None };
    Some(vec![
        site.remove(run_without(site, key)).by_hand().costs(Harm::Alters, MAY_LAND_ELSEWHERE),
    ])
}

fn run_without(site: &Site<'_>, label: &str) -> String {
    format!("let {} run on nodes without the label {label}", site.name())
}

pub(super) fn tolerate(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let pod = Pod::of(&site.model.view[site.object])?;
    let key = match site.need? {
        Need::Taint(key) => key,
        Need::Cni => NOT_READY,
        _ => return None,
    };
    let field = pod.field("tolerations").index(pod.spec.items("tolerations").len());
    let edit = DraftEdit::set(site.object, field, json!({"key": key, "operator": "Exists"}));
    let fix = DraftFix::new(format!("let {} tolerate the taint {key}", site.name()), [edit]);
    Some(vec![fix.costs(Harm::Alters, "its pods run, and stay, on nodes with that taint")])
}
