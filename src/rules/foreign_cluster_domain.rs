//! `foreign-cluster-domain`: a Service of this cluster, named under another cluster domain.

use serde_json::Value;
use waitknot_object::{FieldPath, kinds};

use super::knot::Knot;
use super::verdict::Verdict;
use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{Cause, DraftEdit, DraftFix, ObjectIndex};
use crate::report::{Action, Harm};

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, workload) = knot.dead_end()?;
    let model = knot.model;
    let (name, own) = (short(model, workload), model.domains.known.first()?);
    let (message, fix) = match link.cause() {
        Cause::ForeignHost { service, domain, loops } => {
            let host = format!("{}.{}.svc", service.name, service.namespace);
            let verb = if *loops { "waits for" } else { "names" };
            let changes = shorten(workload, &model.view[workload].json()["spec"], &host, domain);
            let recreate = if model.view[workload].is(kinds::JOB) {
                ", and recreate the Job if it exists"
            } else {
                ""
            };
            (
                format!("{name} {verb} {host}.{domain}, but this cluster's domain is {own}"),
                DraftFix::new(
                    format!("use {host}, which resolves under any domain{recreate}"),
                    changes,
                )
                .costs(
                    Harm::Slight,
                    "a certificate that is checked against the host must list the shorter name",
                ),
            )
        }
        Cause::ForeignSetting { domain } => {
            let field = &link.wait.origin.as_ref()?.1;
            let change = DraftEdit::replace(workload, field, domain, own);
            (
                format!(
                    "{name} builds host names under {domain}, but this cluster's domain is {own}"
                ),
                DraftFix::new(format!("set {field} to {own}"), [change]).costs(
                    Harm::Slight,
                    "its pods restart, and what it has already made keeps the old names",
                ),
            )
        }
        _ => return None,
    };
    Some(Verdict::new(Rule::ForeignClusterDomain, message).fixes([fix]))
}

/// Drops the domain from this host in every text of a workload's spec.
fn shorten(workload: ObjectIndex, spec: &Value, host: &str, domain: &str) -> Vec<DraftEdit> {
    let (long, absolute) = (format!("{host}.{domain}"), format!("{host}.{domain}."));
    let (mut changes, mut pending) = (Vec::new(), vec![(FieldPath::from("spec"), spec)]);
    while let Some((field, value)) = pending.pop() {
        match value {
            Value::String(text) => {
                // A final dot would keep the resolver from adding the cluster's own domain.
                let relative = Action::replace_whole(text, &absolute, host);
                if relative != *text {
                    changes.push(DraftEdit::replace(workload, &field, &absolute, host));
                }
                if Action::replace_whole(&relative, &long, host) != relative {
                    changes.push(DraftEdit::replace(workload, &field, &long, host));
                }
            }
            Value::Array(items) => {
                pending.extend(
                    items.iter().enumerate().rev().map(|(index, item)| (field.index(index), item)),
                );
            }
            Value::Object(fields) => {
                pending.extend(fields.iter().rev().map(|(key, inner)| (field.key(key), inner)))
            }
            _ => {}
        }
    }
    changes
}
