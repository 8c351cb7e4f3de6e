//! Whether the API server calls a webhook for a request. `None` means that it cannot be known.

use std::rc::Rc;

use serde_json::Value;
use waitknot_object::kinds::ADMISSION_GROUP;
use waitknot_object::selector::{Labels, all, any};
use waitknot_object::{Json, Object};

use super::conditions;

/// What the API server looks at in a request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes {
    pub operation: &'static str,
    pub group: String,
    pub version: String,
    /// The other versions in which the resource is served, if they are known.
    pub other_versions: Option<Vec<String>>,
    pub resource: String,
    pub subresource: &'static str,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub labels: Labels,
    pub namespace_labels: Rc<Labels>,
    /// The object that is written, or the workload whose template it is made from.
    pub object: Option<Object>,
    pub is_from_template: bool,
}

pub(crate) fn fails_closed(webhook: &Value) -> bool {
    webhook.text("failurePolicy").is_none_or(|policy| policy == "Fail")
}

/// The namespace and name of the Service that answers it.
pub(crate) fn service(webhook: &Value) -> Option<(&str, &str)> {
    Some((
        webhook.text("clientConfig.service.namespace")?,
        webhook.text("clientConfig.service.name")?,
    ))
}

pub(crate) fn is_called(webhook: &Value, request: &Attributes) -> Option<bool> {
    let equivalent = webhook["matchPolicy"] != "Exact";
    let by_rules =
        any(webhook.items("rules").iter().map(|rule| rule_matches(rule, equivalent, request)));
    if request.group == ADMISSION_GROUP || by_rules == Some(false) {
        return Some(false);
    }
    let by_namespace = match (request.namespace.as_str(), request.resource.as_str()) {
        (_, "namespaces") if request.group.is_empty() => {
            request.labels.selected_by(&webhook["namespaceSelector"])
        }
        ("", _) => Some(true),
        _ => request.namespace_labels.selected_by(&webhook["namespaceSelector"]),
    };
    match all([by_rules, by_namespace, request.labels.selected_by(&webhook["objectSelector"])]) {
        Some(false) => Some(false),
        so_far => all([so_far, conditions::hold(webhook, request)]),
    }
}

fn rule_matches(rule: &Value, equivalent: bool, request: &Attributes) -> Option<bool> {
    let lists =
        |key: &str, wanted: &str| rule.strings(key).any(|listed| listed == "*" || listed == wanted);
    let in_scope = match rule.text("scope") {
        Some("Cluster") => request.namespace.is_empty(),
        Some("Namespaced") => !request.namespace.is_empty(),
        _ => true,
    };
    let names_resource = rule.strings("resources").any(|listed| {
        let (resource, subresource) = listed.split_once('/').unwrap_or((listed, ""));
        (resource == "*" || resource == request.resource)
            && (subresource == "*" || subresource == request.subresource)
    });
    if !(in_scope
        && names_resource
        && lists("operations", request.operation)
        && lists("apiGroups", &request.group))
    {
        return Some(false);
    }
    match lists("apiVersions", &request.version) {
        false if equivalent => {
            Some(request.other_versions.as_ref()?.iter().any(|other| lists("apiVersions", other)))
        }
        listed => Some(listed),
    }
}
