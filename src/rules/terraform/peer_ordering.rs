//! `peer-ordering`: Terraform creates one peer only after another that cannot become healthy without it.

use std::collections::BTreeSet;

use serde_json::Value;
use waitknot_object::Json;
use waitknot_object::json::is_unresolved;

use crate::diagnostic::Rule;
use crate::model::names::listed;
use crate::model::{ObjectIndex, Step, View};
use crate::rules::knot::Knot;
use crate::rules::verdict::Verdict;
use crate::tools::terraform::cuts::remove_depends_on;
use crate::tools::terraform::juju::{self, Application};
use crate::tools::terraform::{JUJU_STATUS, Reason, comes_after, parent};

pub(crate) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (model, view) = (knot.model, knot.model.view);
    let link = knot
        .link(|cause| matches!(cause.as_own(), Some(Reason::LacksWorker | Reason::Unrelated(_))))?;
    let applications = juju::applications(model);
    let blocked = applications
        .iter()
        .find(|application| Some(application.block) == model.object_of(link.waiter))?;
    let (integrations, peers) = juju::relations(view, blocked, blocked.charm?, &applications);

    let is_late = |peer: ObjectIndex| {
        model.find(peer, Step::Applied).is_some_and(|created| {
            knot.nodes.contains(&created) || comes_after(model, created)(blocked.block)
        })
    };
    let late: Vec<&Application<'_>> = applications
        .iter()
        .filter(|peer| peers.contains(&peer.block) && is_late(peer.block))
        .collect();
    let late_names = listed(&late.iter().map(|peer| name(view, peer)).collect::<Vec<_>>());
    let (role, is) = match (blocked.charm?.coordinates, late.len()) {
        (true, 1) => ("worker", "is"),
        (true, _) => ("workers", "are"),
        (false, 1) => ("peer", "is"),
        (false, _) => ("peers", "are"),
    };
    let own = format!(
        "{}{}",
        if blocked.charm?.coordinates { "coordinator " } else { "" },
        name(view, blocked)
    );
    let waiter = knot
        .link(|cause| matches!(cause.as_own(), Some(Reason::Provisioner(_))))
        .and_then(|link| model.object_of(link.waiter));
    let mut message = match waiter.map(|waiter| view[waiter].name()) {
        None => format!(
            "{own} is blocked without its {role} {late_names}, which {is} created only after it"
        ),
        Some(waiter) if late.is_empty() => {
            format!(
                "{waiter} waits for {own} to be active, before the relation that it needs is made"
            )
        }
        Some(waiter) => format!(
            "{waiter} waits for {own} to be active, before its {role} {late_names} {is} created"
        ),
    };
    let observed = observation(view, blocked, &late);
    if observed.is_some() {
        message.insert_str(0, "observed: ");
    }

    let mut entries = depends_on(knot, late.iter().map(|peer| peer.block), blocked.block, true);
    entries.extend(depends_on(knot, integrations.into_iter(), blocked.block, false));
    let verdict = Verdict::new(Rule::PeerOrdering, message)
        .about(blocked.block)
        .fixes((!entries.is_empty()).then(|| remove_depends_on(model, &entries)));
    // Whether anything is held up is just what a warning does not know.
    let verdict = if knot.proven { verdict } else { verdict.stands_alone() };
    Some(observed.into_iter().fold(verdict, |verdict, seen| verdict.note(seen).proven()))
}

/// Its name in Juju if that is known, or else its address.
fn name<'a>(view: &'a View, application: &Application<'a>) -> &'a str {
    application.name.filter(|name| !is_unresolved(name)).unwrap_or(view[application.block].name())
}

/// The `depends_on` entries of these blocks, and of the modules around them, that lead into the knot.
/// For a peer, so do those that lead to `blocked` in any way.
fn depends_on(
    knot: &Knot<'_>,
    blocks: impl Iterator<Item = ObjectIndex>,
    blocked: ObjectIndex,
    are_peers: bool,
) -> BTreeSet<(ObjectIndex, usize)> {
    let model = knot.model;
    let holders: BTreeSet<ObjectIndex> = blocks
        .flat_map(|block| std::iter::successors(Some(block), |&inner| parent(model.view, inner)))
        .collect();
    let mut entries = BTreeSet::new();
    for (holder, started) in
        holders.into_iter().filter_map(|holder| Some((holder, model.find(holder, Step::Started)?)))
    {
        for edge in model.graph.waits_of(started) {
            let Some(&Reason::DependsOn(index)) = edge.why.cause.as_own() else { continue };
            let leads_back = |&provider| match are_peers {
                true => knot.nodes.contains(&provider) || comes_after(model, provider)(blocked),
                false => {
                    knot.nodes.contains(&started)
                        && model.object_of(provider).is_some_and(|block| {
                            !model.view[block].items("spec.commands").is_empty()
                        })
                }
            };
            if edge.providers.iter().any(leads_back) {
                entries.insert((holder, index));
            }
        }
    }
    entries
}

/// What `juju status` shows of the stall: the application is blocked, and its late peers are absent.
fn observation(
    view: &View,
    blocked: &Application<'_>,
    late: &[&Application<'_>],
) -> Option<String> {
    let is = |application: &Application<'_>, shown: &Value| match application
        .name
        .filter(|name| !is_unresolved(name))
    {
        Some(name) => shown["name"] == name,
        None => application.charm.is_some_and(|charm| shown["charm"] == *charm.name),
    };
    if late.is_empty() {
        return None;
    }
    view.of_kind(JUJU_STATUS).find_map(|status| {
        let shown = view[status].items("spec.applications");
        let stalled = shown.iter().find(|one| is(blocked, one) && one["status"] == "blocked")?;
        let are_absent = late.iter().all(|peer| !shown.iter().any(|one| is(peer, one)));
        let why =
            stalled.text("message").map(|message| format!(" ({message})")).unwrap_or_default();
        let absent = listed(&late.iter().map(|peer| name(view, peer)).collect::<Vec<_>>());
        are_absent.then(|| {
            format!(
                "{} shows {} blocked{why}, and no {absent}",
                view[status].name(),
                name(view, blocked)
            )
        })
    })
}
