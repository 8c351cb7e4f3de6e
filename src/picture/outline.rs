//! The wait graph, reduced to what a picture shows: a card for each installer, and arrows between the cards.
//!
//! An object is folded into the card of its installer, unless a finding's chain or the focus names it.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use index_vec::{IndexSlice, IndexVec, index_vec};
use waitknot_object::{Object, kinds};

use crate::analysis::build;
use crate::catalog::Need;
use crate::diagnostic::{Rule, Severity};
use crate::graph::{MilestoneIndex, WaitIndex};
use crate::input::Install;
use crate::model::names::label;
use crate::model::{Cause, Link, Milestone, Model, ObjectIndex, Relation, Scope, Step, View};
use crate::report::Finding;
use crate::rules::verdict::Draft;
use crate::rules::wording;
use crate::settings::Settings;
use crate::tools::TOOLS;

/// A wait that more providers than this can meet says little about any of them, and is not drawn.
const MOST_PROVIDERS: usize = 3;
const MOST_SENTENCES: usize = 4;
pub(super) const NEEDS_NETWORK: &str = "needs the pod network";

#[derive(Default)]
pub(crate) struct Outline {
    pub cards: Vec<Card>,
    pub arrows: Vec<Arrow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tone {
    #[default]
    Plain,
    /// Behind a knot, but not in it.
    Stuck,
    Warning,
    Error,
}

#[derive(Clone, Default)]
pub(crate) struct Card {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// The names of those that it stands for, if they are several.
    pub stacked: Vec<String>,
    /// The steps of chains that lead to no other card.
    pub steps: Vec<String>,
    /// The findings whose chains pass it, by their place among those given.
    pub findings: BTreeSet<usize>,
    pub tone: Tone,
    pub is_focus: bool,
    /// It is waited for, but is not in the input.
    pub is_absent: bool,
    /// It is in a cluster already, so it no longer waits to be applied.
    pub exists: bool,
}

/// From the card that waits to the one that it waits for.
#[derive(Clone)]
pub(crate) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub role: Role,
    pub labels: Vec<String>,
    /// A label that also holds for other waits of its sort.
    pub sort: &'static str,
    /// The first few of its waits, in full.
    pub sentences: Vec<String>,
    pub tone: Tone,
}

/// Of the waits between two cards, the first in this order labels the arrow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Chain,
    Other(Relation),
}

/// What a card stands for: an object, or a piece of one that chains name, such as a release's workload.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    object: ObjectIndex,
    piece: Option<Step>,
}

/// One step of a chain, with the keys that its ends name.
struct Ends {
    waiter: Option<Key>,
    awaited: Option<Key>,
}

impl Tone {
    pub fn of(severity: Severity) -> Self {
        if severity == Severity::Error { Self::Error } else { Self::Warning }
    }

    pub fn is_knot(self) -> bool {
        self >= Self::Warning
    }
}

/// `findings` are those to show, out of what analysing the same install gave.
pub(crate) fn outline(
    install: &Install,
    settings: &Settings,
    findings: &[&Finding],
    is_focus: &dyn Fn(&Object) -> bool,
) -> Outline {
    let catalog = settings.catalog();
    let view = View::new(install, &catalog, TOOLS);
    let model = build::model(&view, settings, &catalog);
    let drafts = if findings.is_empty() { Vec::new() } else { crate::analysis::judge(&model) };
    let knots = pair(findings, &drafts);
    let chains = chain_ends(&model, &knots);
    let focus: Vec<ObjectIndex> = view.all().filter(|&object| is_focus(&view[object])).collect();

    let mut builder = Builder::new(&model, unfolded(&view, &chains, &focus));
    for ((number, finding, _), ends) in knots.iter().zip(&chains) {
        builder.add_chain(*number, finding, ends, findings.len() > 1);
    }
    for object in view.all() {
        builder.card(Key { object, piece: None });
    }
    for &object in &focus {
        let card = builder.card(Key { object, piece: None });
        builder.outline.cards[card].is_focus = true;
    }
    let stuck = builder.mark_fallout(knots.iter().map(|(_, _, draft)| *draft));
    builder.add_waits(stuck);
    builder.outline
}

/// A finding, its place among those given, and the draft that it was made from.
type Knot<'a> = (usize, &'a Finding, &'a Draft);

fn pair<'a>(findings: &[&'a Finding], drafts: &'a [Draft]) -> Vec<Knot<'a>> {
    // Objects of one name in two clusters give two findings that read the same.
    let mut alike: HashMap<_, Vec<&Draft>> = HashMap::new();
    for draft in drafts.iter().rev() {
        alike.entry((&draft.finding.subject, &draft.finding.message)).or_default().push(draft);
    }
    let paired = findings.iter().enumerate().filter_map(|(number, &finding)| {
        Some((number, finding, alike.get_mut(&(&finding.subject, &finding.message))?.pop()?))
    });
    paired.collect()
}

fn key_of(model: &Model<'_>, node: MilestoneIndex) -> Option<Key> {
    let Milestone::Of(object, step) = model.milestones[node] else { return None };
    Some(Key { object, piece: matches!(step, Step::Part(_) | Step::Answers(_)).then_some(step) })
}

/// A chain is drawn from the finding's own steps, so that the picture and the text agree.
fn chain_ends(model: &Model<'_>, knots: &[Knot<'_>]) -> Vec<Vec<Ends>> {
    let view = model.view;
    let steps = knots.iter().flat_map(|(_, finding, _)| &finding.chain);
    let mut named: HashMap<&str, Vec<Key>> = steps
        .flat_map(|step| [(&*step.waiter, Vec::new()), (&*step.waits_for, Vec::new())])
        .collect();
    let objects = view.all().map(|object| (view[object].to_string(), Key { object, piece: None }));
    let pieces = model.milestones.indices().filter_map(|node| {
        key_of(model, node).filter(|key| key.piece.is_some()).map(|key| (label(model, node), key))
    });
    for (label, key) in objects.chain(pieces) {
        named.get_mut(&*label).into_iter().for_each(|keys| keys.push(key));
    }
    let ends = |(_, finding, draft): &Knot<'_>| {
        let clusters: BTreeSet<_> =
            draft.members.iter().map(|&member| view.cluster(member)).collect();
        let find = |label: &str| {
            let distance = |key: &Key| {
                (
                    !draft.members.contains(&key.object),
                    !clusters.contains(&view.cluster(key.object)),
                )
            };
            named[label].iter().copied().min_by_key(distance)
        };
        let is_missing = matches!(finding.rule, Rule::MissingDependency | Rule::MissingObject);
        let waiters: Vec<Option<Key>> =
            finding.chain.iter().map(|step| find(&step.waiter)).collect();
        let ends = finding.chain.iter().enumerate().map(|(at, step)| {
            // A chain leaves out the steps within one object, so the arrow goes to where the next one starts.
            let joined = |awaited: Key| match waiters[(at + 1) % waiters.len()] {
                Some(next) if next.object == awaited.object && Some(next) != waiters[at] => next,
                _ => awaited,
            };
            Ends {
                waiter: waiters[at],
                awaited: if is_missing { None } else { find(&step.waits_for).map(joined) },
            }
        });
        ends.collect()
    };
    knots.iter().map(ends).collect()
}

/// What gets a card though it has an installer.
fn unfolded(view: &View, chains: &[Vec<Ends>], focus: &[ObjectIndex]) -> HashSet<Key> {
    let installers: Vec<ObjectIndex> =
        view.all().filter(|&object| !view.members(object).is_empty()).collect();
    // A chart on its own would otherwise be one card.
    let is_alone = installers.len() == 1 && chains.is_empty() && focus.is_empty();
    let opened = if is_alone { &installers } else { focus };
    let objects =
        opened.iter().flat_map(|&installer| view.members(installer)).chain(focus).copied();
    let awaited = chains.iter().flatten().filter_map(|ends| Some(ends.awaited?.object));
    let waiters = chains.iter().flatten().filter_map(|ends| ends.waiter);
    objects.chain(awaited).map(|object| Key { object, piece: None }).chain(waiters).collect()
}

struct Builder<'m> {
    model: &'m Model<'m>,
    unfolded: HashSet<Key>,
    cards: HashMap<Key, usize>,
    absent: HashMap<String, usize>,
    arrows: HashMap<(usize, usize), usize>,
    outline: Outline,
}

impl<'m> Builder<'m> {
    fn new(model: &'m Model<'m>, unfolded: HashSet<Key>) -> Self {
        let (cards, absent, arrows, outline) = Default::default();
        Self { model, unfolded, cards, absent, arrows, outline }
    }

    /// An installer shares the card of one that only wraps it.
    fn stands_alone(&self, object: ObjectIndex) -> bool {
        let view = self.model.view;
        let Some(installer) = view.installer(object).map(|installer| &view[installer]) else {
            return true;
        };
        let is_paired = view
            .profile(object)
            .and_then(|profile| profile.wrapped_by)
            .is_some_and(|kind| installer.is(kind))
            && installer.name() == view[object].name();
        self.unfolded.contains(&Key { object, piece: None })
            || (kinds::is_installer(view[object].id.kind()) && !is_paired)
    }

    /// The card that shows `key`, which is added if it is new.
    fn card(&mut self, key: Key) -> usize {
        let mut owners = [key.object].into_iter().chain(self.model.view.ancestors(key.object));
        let key = match self.unfolded.contains(&key) {
            true => key,
            false => Key {
                object: owners.find(|&owner| self.stands_alone(owner)).unwrap_or(key.object),
                piece: None,
            },
        };
        *self.cards.entry(key).or_insert_with(|| {
            self.outline.cards.push(describe(self.model, key));
            self.outline.cards.len() - 1
        })
    }

    fn card_or_absent(&mut self, key: Option<Key>, label: &str) -> usize {
        if let Some(key) = key {
            return self.card(key);
        }
        *self.absent.entry(label.to_owned()).or_insert_with(|| {
            let kind = "not in the input".to_owned();
            self.outline.cards.push(Card {
                kind,
                name: label.to_owned(),
                is_absent: true,
                ..Card::default()
            });
            self.outline.cards.len() - 1
        })
    }

    fn add_chain(
        &mut self,
        number: usize,
        finding: &Finding,
        ends: &[Ends],
        is_one_of_several: bool,
    ) {
        let tone = Tone::of(finding.severity);
        for (at, (step, ends)) in finding.chain.iter().zip(ends).enumerate() {
            let from = self.card_or_absent(ends.waiter, &step.waiter);
            let to = self.card_or_absent(ends.awaited, &step.waits_for);
            let [waiter, awaited] = [from, to].map(|card| {
                let card = &mut self.outline.cards[card];
                card.tone = card.tone.max(tone);
                card.findings.insert(number);
                (card.kind.clone(), card.name.clone())
            });
            let reason = match from != to && waiter.1 == awaited.1 {
                true => shorten(
                    step,
                    &format!("{} {}", waiter.0, waiter.1),
                    &format!("{} {}", awaited.0, awaited.1),
                ),
                false => shorten(step, &waiter.1, &awaited.1),
            };
            let label = match (is_one_of_several, finding.chain.len()) {
                (true, _) => format!("({}.{}) {reason}", number + 1, at + 1),
                (false, 1) => reason,
                (false, _) => format!("({}) {reason}", at + 1),
            };
            if from == to {
                self.outline.cards[from].steps.push(label);
            } else {
                let arrow = self.arrow(from, to, Role::Chain);
                arrow.tone = arrow.tone.max(tone);
                // Findings about one webhook share a step.
                if !arrow.sentences.iter().take(MOST_SENTENCES).any(|known| *known == step.reason) {
                    arrow.labels.push(label);
                    arrow.sentences.push(step.reason.clone());
                }
            }
        }
    }

    /// Returns the milestones that are stuck behind the knots.
    fn mark_fallout<'d>(
        &mut self,
        drafts: impl Iterator<Item = &'d Draft> + Clone,
    ) -> Vec<MilestoneIndex> {
        let (mut marked, mut stuck) = (HashSet::new(), Vec::new());
        for (scope, proven) in crate::analysis::PASSES {
            let mut knots = drafts.clone().filter(|draft| draft.scope == Some(scope)).peekable();
            let Some(solution) = knots.peek().map(|_| self.model.solve(scope, proven)) else {
                continue;
            };
            // As in the analysis, a knot belongs to the first pass that shows it.
            let shown =
                knots.filter(|draft| draft.nodes.iter().all(|&node| !solution.reached(node)));
            let fresh = shown.filter(|&draft| marked.insert(std::ptr::from_ref(draft)));
            stuck.extend(
                solution.fallout(
                    &fresh.flat_map(|draft| draft.nodes.iter().copied()).collect::<Vec<_>>(),
                ),
            );
        }
        for key in stuck.iter().filter_map(|&node| key_of(self.model, node)) {
            let card = self.card(key);
            self.outline.cards[card].tone = self.outline.cards[card].tone.max(Tone::Stuck);
        }
        stuck
    }

    /// The waits of a folded object count only if it is `stuck`, or an installer or a card's own object waits for it.
    fn add_waits(&mut self, stuck: Vec<MilestoneIndex>) {
        let model = self.model;
        let nodes = model.milestones.indices();
        let cards: IndexVec<MilestoneIndex, Option<usize>> = model
            .milestones
            .indices()
            .map(|node| key_of(model, node).map(|key| self.card(key)))
            .collect();
        let is_shown = |object: ObjectIndex| {
            self.stands_alone(object) || kinds::is_installer(model.view[object].id.kind())
        };
        let shown = nodes.filter(|&node| model.object_of(node).is_some_and(is_shown));
        let mut pending: VecDeque<MilestoneIndex> = shown.chain(stuck).collect();
        let mut seen = index_vec![false; cards.len()];
        while let Some(node) = pending.pop_front() {
            if std::mem::replace(&mut seen[node], true) {
                continue;
            }
            for id in model.graph.wait_ids(node) {
                let edge = model.graph.wait(id);
                if edge.why.scope.covers(Scope::LIVE) || edge.why.scope.covers(Scope::REBUILD) {
                    pending.extend(edge.providers.iter().filter(|&&provider| !seen[provider]));
                    cards[node].into_iter().for_each(|from| self.add_wait(from, id, &cards));
                }
            }
        }
    }

    fn add_wait(
        &mut self,
        from: usize,
        id: WaitIndex,
        cards: &IndexSlice<MilestoneIndex, [Option<usize>]>,
    ) {
        let (model, edge) = (self.model, self.model.graph.wait(id));
        let need = edge.providers.first().and_then(|&shared| match &model.milestones[shared] {
            Milestone::Has(_, need) => Some((need, shared, model.graph.wait_ids(shared).next()?)),
            Milestone::Of(..) => None,
        });
        let providers = &model.graph.wait(need.map_or(id, |(_, _, provided)| provided)).providers;
        let Some((relation, sort)) = classify(&edge.why.cause, need.map(|(need, ..)| need)) else {
            return;
        };
        let role = Role::Other(relation);
        if providers.len() > MOST_PROVIDERS || providers.iter().any(|&own| cards[own] == Some(from))
        {
            return;
        }

        for (provider, to) in
            providers.iter().filter_map(|&provider| Some((provider, cards[provider]?)))
        {
            let is_chain = |ends| {
                self.arrows
                    .get(&ends)
                    .is_some_and(|&at| self.outline.arrows[at].role == Role::Chain)
            };
            if is_chain((from, to)) || is_chain((to, from)) {
                continue;
            }
            let tone = self.outline.cards[from].tone.min(Tone::Stuck);
            let arrow = self.arrow(from, to, role);
            if arrow.labels.is_empty() || role < arrow.role {
                let label = need.map_or_else(|| sort.to_owned(), |(need, ..)| need_label(need));
                let label = if providers.len() > 1 {
                    format!("{label} (one of {})", providers.len())
                } else {
                    label
                };
                (arrow.role, arrow.sort, arrow.labels, arrow.tone) =
                    (role, sort, vec![label], tone);
            }
            if arrow.sentences.len() < MOST_SENTENCES {
                let path = match need {
                    Some((_, shared, provided)) => {
                        vec![(id, Some(shared)), (provided, Some(provider))]
                    }
                    None => vec![(id, Some(provider))],
                };
                let sentence =
                    Link::along(model, &path).first().map(|link| wording::step(model, link).reason);
                arrow
                    .sentences
                    .extend(sentence.filter(|sentence| !arrow.sentences.contains(sentence)));
            }
        }
    }

    fn arrow(&mut self, from: usize, to: usize, role: Role) -> &mut Arrow {
        let arrows = &mut self.outline.arrows;
        let at = *self.arrows.entry((from, to)).or_insert_with(|| {
            let (labels, sentences, tone) = Default::default();
            arrows.push(Arrow { from, to, role, labels, sort: "", sentences, tone });
            arrows.len() - 1
        });
        &mut arrows[at]
    }
}

fn describe(model: &Model<'_>, key: Key) -> Card {
    let object = &model.view[key.object];
    let (kind, namespace, name) = match key.piece {
        Some(Step::Part(part)) => {
            (format!("workload of {}", object.name()), "", &*model.parts[part].name)
        }
        Some(Step::Answers(webhook)) => ("webhook".to_owned(), "", model.webhooks[webhook].name),

        _ => (kinds::spoken(object.id.kind()).to_owned(), object.namespace(), object.name()),
    };
    Card {
        kind,
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        exists: object.stored,
        ..Card::default()
    }
}

/// A step's sentence without what the cards at its ends say.
fn shorten(step: &crate::report::Step, waiter: &str, awaited: &str) -> String {
    let reason = step.reason.strip_prefix(&format!("{} ", step.waiter)).unwrap_or(&step.reason);
    // The name of a release's workload holds the name of the release, so the longer goes first.
    let mut names = [(&step.waiter, waiter), (&step.waits_for, awaited)];
    names.sort_by_key(|(long, _)| std::cmp::Reverse(long.len()));
    names.iter().fold(reason.to_owned(), |reason, (long, short)| reason.replace(*long, short))
}

/// `None` for a wait that is not drawn.
fn classify(cause: &Cause, need: Option<&Need>) -> Option<(Relation, &'static str)> {
    Some(match (cause, need) {
        // Every installer waits for what it creates.
        (Cause::Creates, _) => return None,
        (Cause::OfTool(cause), None) => return cause.arrow(),
        (_, Some(Need::Crd { .. })) => (Relation::Need, "needs a CRD"),
        (_, Some(Need::Controller(_))) => (Relation::Need, "needs a controller"),
        (_, Some(Need::Dns)) => (Relation::Need, "needs cluster DNS"),
        (_, Some(Need::Cni)) => (Relation::Need, NEEDS_NETWORK),
        (Cause::Needs(_), _) | (_, Some(_)) => (Relation::Need, "needs"),
        (Cause::DependsOn, _) => (Relation::Order, "dependsOn"),
        (Cause::AppliedIn(_), _) => (Relation::Member, "applied by"),
        (Cause::Sequence, _) => (Relation::Member, "part of"),
        (Cause::Awaits(_), _) => (Relation::Awaits, "awaits"),
        (Cause::Observed, _) => (Relation::Awaits, "held up by"),
        (Cause::HealthCheck, _) => (Relation::Awaits, "health check"),
        (Cause::Source, _) => (Relation::Need, "fetched from"),
        (Cause::Refers, _) => (Relation::Need, "refers to"),
        (Cause::Blocks, _) => (Relation::Need, "blocks on"),
        (Cause::ServedBy, _) => (Relation::Need, "served by"),
        (Cause::FirstConsumer, _) => (Relation::Need, "bound by"),
        (Cause::Mentions, _) => (Relation::Need, "probably needs"),
        (Cause::Webhook(..), _) => (Relation::Need, "must pass a webhook"),
        _ => (Relation::Need, "waits for"),
    })
}

fn need_label(need: &Need) -> String {
    match need {
        Need::Crd { kind: Some(kind), .. } => format!("needs the CRD of {kind}"),
        Need::Object(id) => format!("needs {} {}", id.kind, id.name),
        _ => format!("needs {need}"),
    }
}
