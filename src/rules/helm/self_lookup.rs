//! `self-lookup`: a Helm `lookup` of what the same release creates, or of anything at all under Argo CD.

use waitknot_object::{Id, Json, Location, kinds};

use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Evidence, Rule, Scenario, Severity};
use crate::formats::chart::Chart;
use crate::formats::chart::lookups::{Harm, Instead, Query, Release, Site, Trouble, starred};
use crate::input::Applier;
use crate::model::names::short;
use crate::model::{DraftEdit, DraftFix, Model, ObjectIndex, View};
use crate::report::Step;
use crate::rules::awaited;
use crate::rules::verdict::{Draft, Verdict};
use crate::tools::helm;

pub(crate) fn check(model: &Model<'_>) -> Vec<Draft> {
    let view = model.view;
    let mut drafts = Vec::new();
    for (id, chart) in &view.facts.charts {
        let Some(installer) =
            installer(view, id).filter(|&found| !view[found].flag("spec.isUpgrade"))
        else {
            continue;
        };
        let members = view.members(installer);
        let release = Release {
            objects: members.iter().map(|&member| &view[member]).collect(),
            is_new: members.iter().map(|&member| is_new(model, member)).collect(),
            is_offline: view.profile(installer).is_some_and(|profile| profile.renders_offline),
        };
        let case = Case { model, chart, installer, is_offline: release.is_offline };
        drafts.extend(chart.troubles(&release).iter().filter_map(|trouble| case.draft(trouble)));
    }
    drafts
}

/// An installer that named no namespace has been given one since. A run that only renders stands for all charts.
fn installer(view: &View, id: &Id) -> Option<ObjectIndex> {
    let named = || view.of_kind(id.kind()).filter(|&found| view[found].name() == id.name);
    if let Some(found) = named().find(|&found| view[found].namespace() == id.namespace) {
        return Some(found);
    }
    if id.namespace.is_empty()
        && let Some(found) = named().next()
    {
        return Some(found);
    }
    let Some(Applier::Run(kind)) = view.facts.applier else { return None };
    view.of_kind(kind).find(|&run| view.profile(run).is_some_and(|profile| profile.renders_offline))
}

/// Helm installs `crds/` before it renders, and something else may bring the same object.
fn is_new(model: &Model<'_>, member: ObjectIndex) -> bool {
    let (view, object) = (model.view, &model.view[member]);
    let is_early = helm::phases::chart_folder(object) == Some("crds");
    let namesakes =
        view.named(view.cluster(member), object.id.kind(), object.namespace(), object.name());
    let need = match object.text("spec.group") {
        Some(group) if object.is(kinds::CRD) => Need::Crd { group: group.to_owned(), kind: None },
        _ => Need::Object((*object.id).clone()),
    };
    !is_early
        && namesakes.into_iter().all(|other| view.installer(other) == view.installer(member))
        && !model
            .settings
            .provided
            .iter()
            .chain(&view.facts.provided)
            .any(|given| given.covers(&need))
}

/// One chart, and what installs it.
struct Case<'a> {
    model: &'a Model<'a>,
    chart: &'a Chart,
    installer: ObjectIndex,
    is_offline: bool,
}

impl Case<'_> {
    fn draft(&self, trouble: &Trouble) -> Option<Draft> {
        if self.is_moot(trouble) {
            return None;
        }
        let (view, sought) = (self.model.view, sought(&trouble.query));
        let who =
            if self.is_offline && kinds::role(view[self.installer].id.kind()) == kinds::Role::Run {
                format!("the chart {}", self.chart.name())
            } else {
                short(self.model, self.installer)
            };
        let target = trouble.target.map(|position| self.member(position));
        let (outcome, outcome_at) = self.outcome(trouble);
        let message = match &trouble.harm {
            _ if self.is_offline => {
                format!("{who} looks up {sought}, but Argo CD finds nothing; every sync {outcome}")
            }
            Harm::Unserved => format!(
                "{who} looks up {sought}, whose kind it defines itself; a first install fails"
            ),
            _ if !trouble.query.is_resolved() => {
                format!(
                    "{who} looks up {sought}, which it may create itself; if so, a first install {outcome}"
                )
            }
            _ => format!(
                "{who} looks up {sought}, which it creates itself; a first install {outcome}"
            ),
        };
        let mut verdict = Verdict::new(Rule::SelfLookup, message)
            .about(self.installer)
            .fixes(self.fixes(trouble, target));
        verdict = self.weighed(verdict, trouble).awaiting(match target {
            Some(target) => awaited::of_object(&view[target].id),
            None => starred(&awaited::of_name(
                &trouble.query.kind,
                &trouble.query.namespace,
                &trouble.query.name,
            )),
        });

        let step = |reason: String, location| Step {
            waiter: view[self.installer].to_string(),
            waits_for: target.map_or_else(|| sought.clone(), |target| view[target].to_string()),
            reason,
            evidence: if trouble.query.is_resolved() {
                Evidence::Structural
            } else {
                Evidence::Inferred
            },
            location,
        };
        let when = if self.is_offline {
            "Argo CD renders them without a cluster"
        } else {
            "Helm renders them all before it creates anything"
        };
        let mut chain = vec![step(
            format!("the templates look up {sought}, and {when}"),
            self.place(&trouble.site),
        )];
        if let Some(target) = target
            && !self.is_offline
        {
            let hook = if view[target].annotation(helm::HOOK).is_some() {
                ", though it is a hook"
            } else {
                ""
            };
            chain.push(step(
                format!("{} is created only afterwards{hook}", view[target]),
                view[target].locate(""),
            ));
        }
        let consumer = if let Harm::Renders { object, .. } = trouble.harm {
            Some(self.member(object))
        } else {
            None
        };
        let end = match (&trouble.harm, consumer) {
            (_, Some(consumer)) => format!("{} is rendered from the empty result", view[consumer]),
            (Harm::Fails(_), _) => "the empty result stops the render".to_owned(),
            _ => "the empty result skips an object".to_owned(),
        };
        chain.extend(outcome_at.map(|location| step(end, location)));
        let members = [Some(self.installer), target, consumer].into_iter().flatten().collect();
        let scenario = if self.is_installed() { Scenario::Rebuild } else { Scenario::Install };
        Some(Draft::new(self.model, verdict, chain, members, scenario))
    }

    fn is_installed(&self) -> bool {
        let view = self.model.view;
        !self.is_offline && view[self.installer].stored && view.facts.request.is_none()
    }

    fn member(&self, position: usize) -> ObjectIndex {
        self.model.view.members(self.installer)[position]
    }

    /// A record shows that the render did not fail, and Argo CD can be told to leave a field as it is.
    fn is_moot(&self, trouble: &Trouble) -> bool {
        let view = self.model.view;
        match trouble.harm {
            Harm::Fails(_) | Harm::Unserved => view.facts.request.is_some(),
            Harm::Renders { object, instead: Instead::Generated, .. } => {
                let kind = view[self.member(object)].kind();
                view[self.installer]
                    .items("spec.ignoreDifferences")
                    .iter()
                    .any(|rule| rule["kind"] == kind || rule["kind"] == "*")
            }
            _ => false,
        }
    }

    /// What the render does, and where.
    fn outcome(&self, trouble: &Trouble) -> (String, Option<Location>) {
        let view = self.model.view;
        match &trouble.harm {
            Harm::Unserved => ("fails".into(), None),
            Harm::Fails(site) => ("fails".into(), Some(self.place(site))),
            Harm::Omits { kind, name, template } => {
                let location =
                    Location { file: Some(self.chart.file_of(template)), ..Location::default() };
                (format!("leaves out {kind} {name}"), Some(location))
            }
            Harm::Renders { object, field, instead } => {
                let object = self.member(*object);
                let name = short(self.model, object);
                let place = if field.is_empty() { name } else { format!("{field} of {name}") };
                let outcome = match instead {
                    Instead::Nothing => format!("leaves out {place}"),
                    Instead::Empty => format!("leaves a blank in {place}"),
                    Instead::Generated => format!("generates {place} anew"),
                    // Nothing of a release record but names goes into a reply.
                    Instead::Fallback(Some(text)) if view.facts.request.is_none() => {
                        format!("puts {text:?} in {place}")
                    }
                    Instead::Fallback(_) => format!("puts the fallback in {place}"),
                };
                (outcome, Some(view[object].locate(field)))
            }
        }
    }

    /// Lowers the verdict to a warning where the harm is mild or unproven.
    fn weighed(&self, verdict: Verdict, trouble: &Trouble) -> Verdict {
        let is_outside = trouble.target.is_none() && !matches!(trouble.harm, Harm::Fails(_));
        let mild = |verdict: Verdict, why: &str| verdict.at_most(Severity::Warning).note(why);
        let unproven = |verdict: Verdict, kind, why| verdict.doubted(&Doubt::new(kind, why));
        match trouble.harm {
            Harm::Renders { instead: Instead::Generated, .. } => {
                mild(verdict, "the sync succeeds, but what holds the old value is left behind")
            }
            _ if self.is_offline && is_outside => unproven(
                verdict,
                DoubtKind::Intent,
                "the chart may be meant to work with a blank there",
            ),
            Harm::Fails(_) | Harm::Renders { .. } | Harm::Omits { .. }
                if !self.is_offline && !trouble.query.is_resolved() =>
            {
                unproven(verdict, DoubtKind::Unevaluated, "the name that is looked up is not known")
            }
            Harm::Omits { .. } if !trouble.is_certain => unproven(
                verdict,
                DoubtKind::Intent,
                "the chart may be meant to add it on an upgrade",
            ),
            _ if !trouble.is_certain => unproven(
                verdict,
                DoubtKind::Runtime,
                "it hangs on something that only the cluster knows",
            ),
            _ if self.model.view.facts.request.is_some() => {
                mild(verdict, "an upgrade right after the install finds the object")
            }
            _ if self.is_installed() => {
                mild(verdict, "the release is installed already, and an upgrade finds the object")
            }
            _ => verdict,
        }
    }

    fn fixes(&self, trouble: &Trouble, target: Option<ObjectIndex>) -> Vec<DraftFix> {
        let advice = DraftFix::advice;
        let is_itself = |target: ObjectIndex| match &trouble.harm {
            Harm::Fails(site) => self.model.view[target].template() == Some(&site.rendering),
            _ => false,
        };
        let split = |target| {
            let name = short(self.model, target);
            let description = format!(
                "split the chart: move {name} into a chart of its own, and install that one first"
            );
            DraftFix::new(description, [DraftEdit::delete(target)]).by_hand().costs(
                crate::report::Harm::Restructures,
                "one more release to install, and to keep in order",
            )
        };
        let guard = || {
            advice(
                "test the lookup's result before using it, and render a first value when it is empty",
            )
        };
        match (&trouble.harm, target) {
            (Harm::Renders { instead: Instead::Generated, .. }, _) => vec![
                advice(
                    "set the value in the chart's values, or have the chart use an existing Secret",
                ),
                advice(
                    "list the field in ignoreDifferences, and sync with RespectIgnoreDifferences=true",
                ),
            ],
            _ if self.is_offline => {
                vec![advice(
                    "pass what is looked up as a value, or have the pod read it when it starts",
                )]
            }
            (Harm::Unserved, Some(target)) => {
                vec![split(target), helm::advice::into_crds_folder()]
            }
            (_, Some(target)) if is_itself(target) => vec![guard(), split(target)],
            (_, Some(target)) => vec![split(target)],
            (_, None) => vec![guard()],
        }
    }

    fn place(&self, site: &Site) -> Location {
        Location {
            file: Some(self.chart.file_of(&site.template)),
            line: Some(site.line),
            field: None,
        }
    }
}

fn sought(query: &Query) -> String {
    starred(&match (&*query.namespace, &*query.name) {
        (_, "") => format!("every {}", query.kind),
        ("", name) => format!("{} {name}", query.kind),
        (namespace, name) => format!("{} {namespace}/{name}", query.kind),
    })
}
