//! What the catalog says that a release holds, when its chart has not been rendered.

use serde_json::Value;
use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, kinds};

use crate::catalog::entry::Values;
use crate::catalog::{self, Component, Entry, Need};
use crate::diagnostic::{Doubt, DoubtKind, Evidence, GapKind};
use crate::graph::MilestoneIndex;
use crate::kubernetes::nodes::{IF_NODES_ARE_TAINTED, NOT_READY, UNINITIALIZED};
use crate::kubernetes::readiness::Waiting;
use crate::model::{
    Cause, Certainty, DraftFix, LOCAL, Model, ObjectIndex, Purpose, Scope, Site, Stage, Step, Wait,
    Webhook, all_of,
};
use crate::report::Harm;

const MAY_BE_OVERRIDDEN: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "values that are not in view could change what the chart holds",
);

const MAY_BE_PATCHED: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the chart was not read, and a post-renderer could change what it holds",
);
const KNOWN_BY_RELEASE_NAME: &Doubt = &Doubt::new(
    DoubtKind::Inferred,
    "only the name of the release says which software its chart holds",
);

/// The milestones of an installer's run that others attach to.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// The ordinary objects are created.
    pub applied: MilestoneIndex,
    /// The wait is over.
    pub waited: MilestoneIndex,
}

/// A release's chart and values, as far as its installer's object shows them.
pub(crate) struct Chart<'c> {
    pub name: Option<&'c str>,
    /// A version or a range. `None` is the latest.
    pub version: Option<&'c str>,
    /// It may say which software a chart of another name wraps.
    pub release_name: Option<&'c str>,
    /// What it renders is patched before it is applied.
    pub is_patched: bool,
    pub values: &'c Value,
    pub values_field: FieldPath,
    /// A value that is not set here may be set elsewhere.
    pub has_unseen_values: bool,
    /// Paths that are set elsewhere, whatever is set here.
    pub overridden: Vec<&'c str>,
    pub skips_crds: bool,
}

impl Chart<'_> {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.into_iter().chain(self.release_name)
    }

    /// Why the entry may not describe what is installed.
    fn doubt(&self, entry: &Entry) -> Option<&'static Doubt> {
        let is_wrapper =
            |name: &str| entry.charts.iter().any(|chart| name.contains(chart.as_str()));
        match self.name {
            _ if self.is_patched => Some(MAY_BE_PATCHED),
            Some(name) if !is_wrapper(name) => Some(KNOWN_BY_RELEASE_NAME),
            _ => None,
        }
    }

    /// Where a value is set, and to what. `None` when it is unknown.
    fn find(&self, entry: &Entry, path: &str) -> Option<(String, &Value)> {
        if entry
            .spellings(path)
            .any(|path| self.overridden.iter().any(|overridden| path.starts_with(overridden)))
        {
            return None;
        }
        let set = entry.spellings(path).find(|path| !self.values.at(path).is_null());
        let path = set.or_else(|| (!self.has_unseen_values).then(|| path.to_owned()))?;
        let value = self.values.at(&path);
        Some((path, value))
    }

    fn holds(&self, entry: &Entry, when: &Values, unless: &Values) -> Option<bool> {
        catalog::holds(when, unless, |path| Some(self.find(entry, path)?.1))
    }

    /// How sure it is that the chart holds something, unless it surely does not.
    fn certainty(&self, entry: &Entry, when: &Values, unless: &Values) -> Option<Certainty> {
        match self.holds(entry, when, unless) {
            Some(true) if self.doubt(entry).is_some() => Some(Certainty::Likely),
            Some(true) => Some(Certainty::Sure(Evidence::Catalog)),
            Some(false) => None,
            None if self.holds(entry, when, &Values::new()) == Some(true) => {
                Some(Certainty::Likely)
            }
            None => Some(Certainty::Possible),
        }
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
    let entry = chart.names().find_map(|name| model.catalog.chart(name));
    if members.is_empty() {
        let known =
            if entry.is_some() { "; only what the catalog says of it was used" } else { "" };
        model
            .gap(GapKind::Remote, || format!("the chart of {} was not read{known}", view[release]));
    }
    let is_it =
        |name: &String| name == view[release].name() || chart.names().any(|own| own == name);
    if view.target(release) == LOCAL && view.facts.preinstalled.iter().any(is_it) {
        model.adopters.insert(release);
        let rendered = members.iter().filter_map(|&member| Need::of(&view[member]));
        rendered
            .chain(entry.into_iter().flat_map(all_of))
            .for_each(|need| model.take_as_given(LOCAL, need));
    }
    let Some(entry) = entry else { return };
    let cluster = view.target(release);
    let shows = |kind| members.iter().any(|&member| view[member].is(kind));

    let installed = entry.crds.iter().filter(|crds| !(crds.skippable && chart.skips_crds));
    for crds in installed.filter(|_| !shows(kinds::CRD)) {
        let Some(certainty) = chart.certainty(entry, &crds.when, &crds.unless) else { continue };
        for kind in
            crds.kinds.iter().cloned().map(Some).chain(crds.kinds.is_empty().then_some(None))
        {
            model.provide(
                run.applied,
                cluster,
                Need::Crd { group: crds.group.clone(), kind },
                certainty,
            );
        }
    }
    let services = entry
        .services
        .iter()
        .filter(|service| chart.holds(entry, &service.when, &service.unless) == Some(true));
    model
        .unseen_services
        .extend(services.filter(|_| !shows(kinds::SERVICE)).map(|service| (release, service)));

    for component in &entry.components {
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

        let own_webhooks =
            entry.webhooks.iter().filter(|webhook| webhook.backend == component.name);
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
                        .during(Scope::ALWAYS),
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
    model.follows(ready, run.applied, Scope::INSTALL);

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
    let needs_network = !is_rendered && !component.provides.contains(&Need::Cni);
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
    if let Some(waiting) = waiting {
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
