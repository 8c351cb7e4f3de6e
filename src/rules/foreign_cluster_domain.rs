//! `foreign-cluster-domain`: a Service of this cluster, named under another cluster domain.

use serde_json::Value;

use super::Rule;
use super::knot::Knot;
use super::remedies::{Edit, Remedy};
use super::verdict::Verdict;
use super::wording::short;
use crate::object::kinds;
use crate::waits::Cause;

pub(super) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, workload) = knot.dead_end()?;
    let model = knot.model;
    let (name, own) = (short(model, workload), model.domains.known.first()?);
    let (message, remedy) = match link.cause() {
        Cause::ForeignHost { service, domain, loops } => {
            let host = format!("{}.{}.svc", service.name, service.namespace);
            let verb = if *loops { "waits for" } else { "names" };
            let mut spec = model.view[workload].json()["spec"].clone();
            replace_text(&mut spec, &format!(".svc.{domain}"), ".svc");
            let recreate = if model.view[workload].is(kinds::JOB) { ", and recreate the Job if it exists" } else { "" };
            (
                format!("{name} {verb} {host}.{domain}, but this cluster's domain is {own}"),
                Remedy::new(
                    format!("use {host}, which resolves under any domain{recreate}"),
                    [Edit::Set(workload, "spec".into(), spec)],
                ),
            )
        }
        Cause::ForeignSetting { domain } => {
            let field = &link.wait.origin.as_ref()?.1;
            (
                format!("{name} builds host names under {domain}, but this cluster's domain is {own}"),
                Remedy::new(format!("set {field} to {own}"), [Edit::Set(workload, field.clone(), own.as_str().into())]),
            )
        }
        _ => return None,
    };
    Some(Verdict::new(Rule::ForeignClusterDomain, message).fixes([remedy]))
}

fn replace_text(root: &mut Value, old: &str, new: &str) {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => *text = text.replace(old, new),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            _ => {}
        }
    }
}
