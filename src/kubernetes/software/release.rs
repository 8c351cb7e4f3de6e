//! What the catalog says that a release holds, when its chart has not been rendered.

use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, kinds};

pub(crate) use super::chart::Chart;
use super::suppliers;
use crate::catalog::{Component, Entry, Need};
use crate::diagnostic::{Doubt, DoubtKind, Evidence, GapKind};
use crate::graph::MilestoneIndex;
use crate::kubernetes::nodes::{IF_NODES_ARE_TAINTED, NOT_READY, UNINITIALIZED};
use crate::kubernetes::readiness::Waiting;
use crate::model::{
    Cause, Certainty, DraftFix, LOCAL, Model, ObjectIndex, Purpose, Scope, Site, Stage, Step, View,
    Wait, Webhook, all_of,
};
use crate::report::Harm;

const FIRST_HOOKS: &str = "pre-install";
const LAST_HOOKS: &str = "post-install";
const MAY_BE_OVERRIDDEN: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "values that are not in view could change what the chart holds",
);

/// The milestones of an installer's run that others attach to.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// The hooks that come first are created.
    pub started: MilestoneIndex,
    /// They are done, and the ordinary objects may follow.
    pub hooked: MilestoneIndex,
    /// The CRDs among its objects count as there.
    pub defined: MilestoneIndex,
    /// The ordinary objects are created.
    pub applied: MilestoneIndex,
    /// The wait is over.
    pub waited: MilestoneIndex,
}

impl Run {
    /// For an installer that does everything between two milestones.
    pub fn between(
        started: MilestoneIndex,
        applied: MilestoneIndex,
        waited: MilestoneIndex,
    ) -> Self {
        Self { started, hooked: applied, defined: applied, applied, waited }
    }
}

pub(crate) fn add(
    model: &mut Model<'_>,
    release: ObjectIndex,
    chart: &Chart<'_>,
    run: Run,
    waiting: Option<Waiting>,
) {
    let view = model.view;
    let members = view.members(release);
    let written = chart.names().find_map(|name| model.catalog.chart(name));
    let learned = chart.name.and_then(|name| model.catalog.learned(name));
    if members.is_empty() && !kinds::is_package(view[release].id.kind()) {
        let known = match written.or(learned) {
            Some(_) => "; only what the catalog says of it was used",
            None => "",
        };
        model
            .gap(GapKind::Remote, || format!("the chart of {} was not read{known}", view[release]));
    }
    let is_it =
        |name: &String| name == view[release].name() || chart.names().any(|own| own == name);
    if view.target(release) == LOCAL && view.facts.preinstalled.iter().any(is_it) {
        model.adopters.insert(release);
        let rendered = members.iter().filter_map(|&member| Need::of(&view[member]));
        rendered
            .chain(written.into_iter().chain(learned).flat_map(all_of))
            .for_each(|need| model.take_as_given(LOCAL, need));
    }
    let is_rendered = is_rendered(view, release, chart);
    if let Some(entry) = written.filter(|entry| !(is_rendered && entry.is_learned())) {
        add_stored_objects(model, release, chart, (entry, None), run);
        add_workloads(model, release, chart, (entry, None), run, waiting);
    }
    if is_rendered {
        return;
    }
    if let Some(entry) = learned {
        // The policy reads only those values of a stored release that the written entries ask about.
        let is_masked = view.facts.request.is_some() && !view.is_requested(release);
        if !is_masked {
            add_stored_objects(model, release, chart, (entry, written), run);
            add_workloads(model, release, chart, (entry, written), run, waiting);
        }
    }
    let unknown = learned.map(|entry| &entry.unread_dependencies[..]);
    let names = unknown.unwrap_or_default().iter().map(String::as_str);
    let is_there = model.adopters.contains(&release);
    let certainty = if is_there { Certainty::Possible } else { Certainty::Likely };
    for name in names.chain(chart.name.filter(|_| written.or(learned).is_none())) {
        suppliers::add_guess(model, run.defined, view.target(release), name, certainty);
    }
}

/// Whether its objects are in view. An installer of several things may have those of another.
fn is_rendered(view: &View, release: ObjectIndex, chart: &Chart<'_>) -> bool {
    view.members(release).iter().any(|&member| {
        let top = view[member].template().and_then(|file| file.split('/').next());
        view.is_release(release) || view[member].stored || (top.is_some() && top == chart.name)
    })
}

/// An entry, and the written one that takes precedence over it.
type Known<'a> = (&'a Entry, Option<&'a Entry>);

/// Its CRDs and Secrets.
fn add_stored_objects<'a>(
    model: &mut Model<'a>,
    release: ObjectIndex,
    chart: &Chart<'_>,
    (entry, written): Known<'a>,
    run: Run,
) {
    let view = model.view;
    let cluster = view.target(release);
    let shows_crds = view.members(release).iter().any(|&member| view[member].is(kinds::CRD));
    let is_written = |group: &str| written.is_some_and(|it| it.groups().any(|own| own == group));
    for crds in entry.crds.iter().filter(|crds| !shows_crds && !is_written(&crds.group)) {
        let certainty = chart.certainty(entry, &crds.when, &crds.unless);
        let Some(certainty) = certainty.filter(|_| !(crds.skippable && chart.skips_crds)) else {
            continue;
        };
        let kinds = crds.kinds.iter().cloned().map(Some);
        for kind in kinds.chain(crds.kinds.is_empty().then_some(None)) {
            let need = Need::Crd { group: crds.group.clone(), kind };
            model.provide(run.defined, cluster, need, certainty);
        }
    }
    let namespace = view.target_namespace(release).unwrap_or_default();
    for secret in &entry.secrets {
        if let Some(certainty) = chart.certainty(entry, &secret.when, &secret.unless) {
            let need =
                Need::object(kinds::SECRET, namespace, &chart.object_name(entry, &secret.name));
            // Values that were never tried may rename it, and people make such Secrets by hand.
            model.provide(run.started, cluster, need, certainty.max(Certainty::Likely));
        }
    }
}

/// Its Services, workloads and webhooks.
fn add_workloads<'a>(
    model: &mut Model<'a>,
    release: ObjectIndex,
    chart: &Chart<'_>,
    (entry, written): Known<'a>,
    run: Run,
    waiting: Option<Waiting>,
) {
    let view = model.view;
    let cluster = view.target(release);
    let shows = |kind| view.members(release).iter().any(|&member| view[member].is(kind));
    // Of a chart whose workloads someone has described, only what they need by name is added.
    let is_described = written.is_some_and(|written| !written.components.is_empty());
    let services = entry
        .services
        .iter()
        .filter(|service| chart.holds(entry, &service.when, &service.unless) == Some(true));
    model
        .unseen_services
        .extend(services.filter(|_| !shows(kinds::SERVICE)).map(|service| (release, service)));

    for component in &entry.components {
        let secrets: Vec<(String, &str)> = (component.secrets.iter())
            .filter_map(|path| Some((chart.find(entry, path)?.0, chart.text(entry, path)?)))
            .collect();
        let own_webhooks =
            entry.webhooks.iter().filter(|hook| !is_described && hook.backend == component.name);
        if entry.is_learned() && secrets.is_empty() && own_webhooks.clone().next().is_none() {
            continue;
        }
        let Some(certainty) = chart.certainty(entry, &component.when, &component.unless) else {
            continue;
        };
        if chart.holds(entry, &component.when, &component.unless).is_none() {
            model.gap(GapKind::Unresolved, || {
                format!(
                    "values of {} that are not in view decide on {}",
                    view[release], component.name
                )
            });
        }
        let switch = component.when.keys().find_map(|path| chart.find(entry, path));
        let field = switch.map(|(path, _)| chart.values_field.join(&path)).unwrap_or_default();
        // The version of a chart that wraps the software says nothing of that.
        let is_own_chart = entry.charts.iter().any(|own| Some(own.as_str()) == chart.name);
        let version = if is_own_chart { chart.version } else { None };
        let doubt =
            chart.doubt(entry).or((certainty == Certainty::Likely).then_some(MAY_BE_OVERRIDDEN));
        let part = Part {
            release,
            component,
            certainty,
            doubt,
            needs: component.needs_at(version),
            field,
        };
        let ready = add_part(model, &part, run, waiting);
        for (path, name) in secrets.into_iter().filter(|_| certainty != Certainty::Possible) {
            let namespace = view.target_namespace(release).unwrap_or_default();
            let wait = Wait::new(Cause::Needs(Purpose::Start), Evidence::Catalog)
                .at(release, chart.values_field.join(&path))
                .doubted(doubt);
            model.need(ready, cluster, Need::object(kinds::SECRET, namespace, name), wait);
        }

        if let Some(replacement) = &component.replaces_proxy
            && chart.holds(entry, &replacement.when, &replacement.unless) == Some(true)
            && super::proxy::is_absent(model, release)
        {
            let value = replacement.unless.keys().next().cloned().unwrap_or_default();
            let field = replacement
                .when
                .keys()
                .next()
                .map(|path| chart.values_field.join(path))
                .unwrap_or_default();
            let wait = Wait::new(Cause::DialsThroughItself(value), Evidence::Catalog)
                .at(release, field)
                .cut_by(give_address);
            model.wait(ready, vec![ready], wait.during(Scope::STARTUP).doubted(doubt));
        }

        for webhook in own_webhooks
            .filter(|_| !shows(kinds::MUTATING_WEBHOOKS) && !shows(kinds::VALIDATING_WEBHOOKS))
        {
            if certainty != Certainty::Possible
                && chart.holds(entry, &webhook.when, &webhook.unless) == Some(true)
            {
                let answers = model.node(release, Step::Answers(model.webhooks.len()));
                model.wait(
                    answers,
                    vec![ready],
                    Wait::new(Cause::ServedBy, Evidence::Catalog)
                        .at(release, "")
                        .during(Scope::ALWAYS)
                        .doubted(doubt.filter(|_| entry.is_learned())),
                );
                let (name, spec, registered) = (&*webhook.name, &webhook.matches, run.applied);
                model.webhooks.push(Webhook {
                    object: release,
                    name,
                    spec,
                    field: None,
                    cluster,
                    registered,
                    answers,
                    backends: vec![ready],
                });
            }
        }
    }
}

struct Part<'a> {
    release: ObjectIndex,
    component: &'a Component,
    certainty: Certainty,
    doubt: Option<&'static Doubt>,
    needs: &'a [Need],
    /// The value that switches it on.
    field: FieldPath,
}

/// Returns the milestone at which the component is ready.
fn add_part<'a>(
    model: &mut Model<'a>,
    part: &Part<'a>,
    run: Run,
    waiting: Option<Waiting>,
) -> MilestoneIndex {
    let view = model.view;
    let Part { release, component, certainty, doubt, .. } = *part;
    let cluster = view.target(release);
    let ready = model.node(release, Step::Part(model.parts.len()));
    model.parts.push(component);
    let runs_first = component.hook.iter().any(|event| event == FIRST_HOOKS);
    model.follows(ready, if runs_first { run.started } else { run.applied }, Scope::INSTALL);

    let runs_it = |pod: Pod<'_>| {
        pod.containers().any(|container| container.is_main && component.runs(container.image()))
    };
    let is_rendered =
        view.members(release).iter().any(|&member| Pod::of(&view[member]).is_some_and(runs_it));
    if !is_rendered {
        for need in &component.provides {
            model.provide(ready, cluster, need.clone(), certainty);
        }
    }
    if certainty == Certainty::Possible {
        return ready;
    }
    let known = |cause| Wait::new(cause, Evidence::Catalog).at(release, &part.field).doubted(doubt);
    let needs = |purpose| known(Cause::Needs(purpose)).during(Scope::STARTUP).cut_by(switch_off);
    let tolerates = |taint: &str| component.tolerates.iter().any(|key| key == "*" || key == taint);
    // A pod network's own pods are placed before there is one, whatever the entry leaves out.
    let needs_network =
        !is_rendered && !component.provides.contains(&Need::Cni) && component.hook.is_empty();
    if needs_network && !component.host_network {
        model.need(ready, cluster, Need::Cni, needs(Purpose::Start));
    } else if needs_network && !tolerates(NOT_READY) {
        model.need(ready, cluster, Need::Cni, known(Cause::Needs(Purpose::Schedule)));
    }
    if !is_rendered {
        model.need(ready, cluster, Need::Nodes, known(Cause::Needs(Purpose::Schedule)));
    }
    // Values can add tolerations, and the catalog follows those only for what a cloud controller may need.
    if !is_rendered && component.provides.contains(&Need::Dns) && !tolerates(UNINITIALIZED) {
        let wait = known(Cause::Needs(Purpose::Schedule)).doubted(Some(IF_NODES_ARE_TAINTED));
        model.need(ready, cluster, Need::Taint(UNINITIALIZED.to_owned()), wait);
    }
    let resolves =
        (component.resolves_names && !component.host_network && !is_rendered).then_some(&Need::Dns);
    for need in part.needs.iter().chain(resolves) {
        model.need(ready, cluster, need.clone(), needs(Purpose::BeReady));
    }
    if runs_first {
        let stage = Stage::Hook { event: FIRST_HOOKS, weight: 0 };
        model.wait(run.hooked, vec![ready], known(Cause::Awaits(stage)));
    } else if let Some(waiting) =
        waiting.filter(|_| component.hook.iter().all(|event| event == LAST_HOOKS))
    {
        let may_pass = if component.passes_legacy_wait { waiting.lenience } else { None };
        let wait = known(Cause::Awaits(Stage::Main)).doubted(waiting.doubt).doubted(may_pass);
        model.wait(run.waited, vec![ready], Wait { cut: waiting.cut, ..wait });
    }
    ready
}

fn give_address(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let Cause::DialsThroughItself(value) = site.cause else { return None };
    Some(vec![DraftFix::advice(format!(
        "set the value {value} of {} to the API server's own address",
        site.name()
    ))])
}

/// For a workload that a value switches on.
fn switch_off(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    if site.field.is_empty() {
        return None;
    }
    let fix = site.remove(format!(
        "leave {} of {} unset until the cluster is up",
        site.field,
        site.name()
    ));
    Some(vec![fix.costs(
        Harm::Withholds,
        "what it switches on is missing until then, and every rebuild takes two steps",
    )])
}
