//! `webhook-lockout`: a fail-closed webhook that gates its own recovery, alone or through others.

use std::collections::BTreeSet;

use serde_json::json;
use waitknot_object::selector::NAME_LABEL;
use waitknot_object::{Json, kinds};

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::{listed, short};
use crate::model::{Cause, DraftEdit, DraftFix, ObjectIndex};
use crate::report::Harm;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let model = knot.model;
    let (link, index) = knot.chain.iter().find_map(|link| match link.cause() {
        Cause::Webhook(index, _) => Some((link, *index)),
        _ => None,
    })?;
    let (hook, gated) = (&model.webhooks[index], link.wait.involves?);
    let is_backend = hook.backends.iter().any(|&backend| model.object_of(backend) == Some(gated));
    let role = if is_backend { "its own backend" } else { "which its backend needs" };
    let message = format!(
        "webhook {} of {} gates {}, {role}",
        hook.name,
        model.view[hook.object].name(),
        short(model, gated)
    );
    let verdict = Verdict::new(Rule::WebhookLockout, message).about(hook.object);
    if hook.field.is_none() {
        return Some(verdict);
    }

    // One configuration often holds several webhooks that gate the same pods, and each needs the exemption.
    let (mut fields, mut subjects) = (BTreeSet::new(), BTreeSet::new());
    for wait in knot
        .nodes
        .iter()
        .flat_map(|&node| knot.solution.unmet_waits(node))
        .map(|id| &model.graph.wait(id).why)
    {
        if let Cause::Webhook(other, _) = wait.cause
            && model.webhooks[other].object == hook.object
        {
            fields.insert(other);
            subjects.extend(wait.involves);
        }
    }
    let gating: Vec<_> = fields
        .iter()
        .map(|&other| &model.webhooks[other])
        .filter_map(|hook| Some((hook.field.as_ref()?, hook.spec)))
        .collect();
    let places = gating.iter().map(|(field, _)| &***field).collect::<Vec<_>>().join(" and ");
    let configuration = short(model, hook.object);

    let exemption = namespaces(knot, &subjects).map(|namespaces| {
        let expression = json!({"key": NAME_LABEL, "operator": "NotIn", "values": namespaces});
        let edits = gating.iter().map(|(field, spec)| {
            let next = spec.items("namespaceSelector.matchExpressions").len();
            DraftEdit::set(
                hook.object,
                field.join("namespaceSelector.matchExpressions").index(next),
                expression.clone(),
            )
        });
        DraftFix::new(
            format!("add {expression} to namespaceSelector.matchExpressions in {places} of {configuration}"),
            edits,
        )
        .costs(Harm::Alters, format!("the webhook sees nothing in {}", listed(&Vec::from_iter(namespaces))))
    });
    let edits = gating.iter().map(|(field, _)| {
        DraftEdit::set(hook.object, field.join("failurePolicy"), "Ignore".into())
    });
    let fail_open =
        DraftFix::new(format!("set failurePolicy to Ignore in {places} of {configuration}"), edits)
            .costs(Harm::Hazards, "every request gets past the webhook while it is down");
    Some(verdict.fixes(exemption).fixes([fail_open]))
}

/// `None` if one of them is in no namespace, since a namespace selector never exempts those.
fn namespaces<'k>(knot: &Knot<'k>, subjects: &BTreeSet<ObjectIndex>) -> Option<BTreeSet<&'k str>> {
    let view = knot.model.view;
    let namespace = |&subject: &ObjectIndex| match &view[subject] {
        object if object.is(kinds::NAMESPACE) => Some(object.name()),
        _ if view.is_release(subject) => view.target_namespace(subject),
        object => Some(object.namespace()).filter(|namespace| !namespace.is_empty()),
    };
    subjects.iter().map(namespace).collect()
}
