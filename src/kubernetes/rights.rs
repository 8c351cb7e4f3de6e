//! A container that must succeed, and whose kubectl calls need rights that RBAC gives later or never.

use serde_json::Value;
use waitknot_object::json::is_unresolved;
use waitknot_object::pod::Pod;
use waitknot_object::{Json, Object, kinds};

use crate::diagnostic::{Doubt, DoubtKind};
use crate::formats::shell::{self, Call, Mounted};
use crate::graph::MilestoneIndex;
use crate::model::{Cause, ClusterIndex, Model, ObjectIndex, Scope, Step, View, Wait};

const MAY_BE_GRANTED: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "a binding that is not in view may give the ServiceAccount that right",
);

pub(super) fn add(
    model: &mut Model<'_>,
    waiter: MilestoneIndex,
    (workload, pod): (ObjectIndex, Pod<'_>),
    container: &waitknot_object::pod::Container<'_>,
    mounted: Mounted<'_>,
) {
    let view = model.view;
    // A cluster's bindings are not listed, and those of a cluster that runs may come from anywhere.
    if pod.workload.stored && !view.is_requested(workload) {
        return;
    }
    let cluster = view.cluster(workload);
    for call in shell::api_calls(container, pod.workload.namespace(), mounted) {
        let bindings = granting(view, cluster, pod, &call);
        let account = account(pod).to_owned();
        let wait = Wait::structural(Cause::Calls { what: call.to_string(), account })
            .at(workload, container.command_field());
        if !bindings.is_empty() {
            bindings.iter().for_each(|&binding| add_binding(model, binding));
            model.wait_for(
                waiter,
                &bindings,
                Step::Ready,
                wait.doubted(view.is_live.then_some(MAY_BE_GRANTED)),
            );
        } else if has_own_account(view, workload, pod) && view.is_exhaustive() {
            return model.wait(waiter, Vec::new(), wait.doubted(Some(MAY_BE_GRANTED)));
        }
    }
}

pub(crate) fn account<'p>(pod: Pod<'p>) -> &'p str {
    pod.spec.text("serviceAccountName").or(pod.spec.text("serviceAccount")).unwrap_or("default")
}

/// Whoever makes an account most often gives it its rights too.
fn has_own_account(view: &View, workload: ObjectIndex, pod: Pod<'_>) -> bool {
    let (cluster, namespace) = (view.cluster(workload), pod.workload.namespace());
    let is_made_here = view
        .named(cluster, kinds::SERVICE_ACCOUNT, namespace, account(pod))
        .iter()
        .any(|&found| !view[found].stored);
    let is_alone = view.facts.request.is_some() && view.installer(workload).is_none();
    let is_partly_read = view
        .installer(workload)
        .is_some_and(|installer| view.facts.unread.contains(&view[installer].id));
    is_made_here && !is_alone && !is_partly_read
}

/// A binding is of use once its role is there too.
fn add_binding(model: &mut Model<'_>, binding: ObjectIndex) {
    if model.find(binding, Step::Ready).is_none() {
        let ready = model.node(binding, Step::Ready);
        let wait = Wait::structural(Cause::Refers).at(binding, "roleRef").during(Scope::INSTALL);
        model.wait_for(ready, &roles(model.view, binding), Step::Exists, wait);
    }
}

pub(crate) fn roles(view: &View, binding: ObjectIndex) -> Vec<ObjectIndex> {
    let name = view[binding].text("roleRef.name").unwrap_or_default();
    match view[binding].at("roleRef.kind") == "Role" {
        true => view.named(view.cluster(binding), kinds::ROLE, view[binding].namespace(), name),
        false => view.named(view.cluster(binding), kinds::CLUSTER_ROLE, "", name),
    }
}

/// The bindings in view that may let the pod make the call.
pub(crate) fn granting(
    view: &View,
    cluster: ClusterIndex,
    pod: Pod<'_>,
    call: &Call,
) -> Vec<ObjectIndex> {
    let is_local = |&binding: &ObjectIndex| {
        call.namespace
            .as_deref()
            .is_some_and(|named| is_unresolved(named) || named == view[binding].namespace())
    };
    let all = view
        .of_kind(kinds::CLUSTER_ROLE_BINDING)
        .chain(view.of_kind(kinds::ROLE_BINDING).filter(is_local));
    if !view.affords(
        view.of_kind(kinds::CLUSTER_ROLE_BINDING).len() + view.of_kind(kinds::ROLE_BINDING).len(),
    ) {
        return Vec::new();
    }
    let may_grant = |&binding: &ObjectIndex| {
        let roles = roles(view, binding);
        view.cluster(binding) == cluster
            && view[binding]
                .items("subjects")
                .iter()
                .any(|subject| may_name(subject, &view[binding], pod))
            && (roles.is_empty() || roles.iter().any(|&role| may_allow(&view[role], call)))
    };
    all.filter(may_grant).collect()
}

fn may_name(subject: &Value, binding: &Object, pod: Pod<'_>) -> bool {
    let (namespace, name) = (pod.workload.namespace(), subject.text("name").unwrap_or_default());
    let is = |written: &str, actual: &str| {
        written == actual || is_unresolved(written) || is_unresolved(actual)
    };
    match subject.text("kind") {
        Some("Group") => [
            "system:authenticated",
            "system:serviceaccounts",
            &format!("system:serviceaccounts:{namespace}"),
        ]
        .iter()
        .any(|group| is(name, group)),
        Some("User") => is(name, &format!("system:serviceaccount:{namespace}:{}", account(pod))),
        _ => {
            // A chart that is rendered without a namespace writes `default`, and its objects may go elsewhere.
            let is_placeless = pod.workload.text("metadata.namespace").is_none()
                && subject["namespace"] == "default";
            is(name, account(pod))
                && (is_placeless
                    || is(subject.text("namespace").unwrap_or(binding.namespace()), namespace))
        }
    }
}

/// A role without rules has had them cut, or gets them by aggregation.
fn may_allow(role: &Object, call: &Call) -> bool {
    let allows = |rule: &Value| {
        let lists = |key: &str, wanted: &str| {
            rule.strings(key).any(|one| one == "*" || one == wanted || is_unresolved(one))
        };
        let is_for_it = rule.items("resourceNames").is_empty()
            || call.name.as_deref().is_some_and(|name| {
                is_unresolved(name)
                    || rule.strings("resourceNames").any(|one| one == name || is_unresolved(one))
            });
        lists("verbs", call.verb)
            && lists("resources", &call.resource)
            && lists("apiGroups", &call.group)
            && is_for_it
    };
    role.at("rules").is_null()
        || !role.at("aggregationRule").is_null()
        || role.items("rules").iter().any(allows)
}
