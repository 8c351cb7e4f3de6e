//! The lookups that come up empty when a chart is first rendered, and what harm that does.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use waitknot_object::{Json, Object, kinds};

use super::Chart;
use super::documents::{self, Document, fits};
use super::effects::{self, Filling, Key, Use};
use super::template::{LIVE, MARKS, Run, Templates, UNKNOWN, looks_up};
use crate::diagnostic::{Gap, GapKind};

pub(crate) use super::template::{Query, Site};

/// Each takes a render or two.
const MOST_QUERIES: usize = 24;
/// One fix usually covers them all.
const MOST_TROUBLES: usize = 4;
/// Of the fields or objects that one lookup harms, this many are weighed.
const MOST_HARMS: usize = 4;
const LONGEST_QUOTATION: usize = 60;

/// What a chart looks up when every lookup finds nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    lookups: Vec<(Query, Site)>,
    gaps: Vec<Gap>,
}

/// The objects that were rendered from a chart, and how.
pub(crate) struct Release<'a> {
    pub objects: Vec<&'a Object>,
    /// For each object, that it cannot be in the cluster yet when the templates are rendered.
    pub is_new: Vec<bool>,
    /// The renderer has no cluster, so that no lookup ever finds anything.
    pub is_offline: bool,
}

pub(crate) struct Trouble {
    pub query: Query,
    pub site: Site,
    /// The position of the object that is looked up, if the release creates it.
    pub target: Option<usize>,
    pub harm: Harm,
    /// Nothing unknown stands between the lookup and the harm.
    pub is_certain: bool,
}

pub(crate) enum Harm {
    Fails(Site),
    /// The target is the definition of the kind that is looked up. Helm fails on a kind that is not served.
    Unserved,
    /// A field of the object at this position gets something else.
    Renders {
        object: usize,
        field: String,
        instead: Instead,
    },
    /// An object is left out.
    Omits {
        kind: String,
        name: String,
        template: String,
    },
}

pub(crate) enum Instead {
    Nothing,
    Empty,
    /// Something new at each render.
    Generated,
    /// Quoted only if it is written in a template, and is no value.
    Fallback(Option<String>),
}

impl Query {
    /// Whether it names one object, and all of the name is known.
    pub fn is_resolved(&self) -> bool {
        !self.name.is_empty() && !self.name.contains(MARKS) && !self.namespace.contains(MARKS)
    }

    fn finds(&self, kind: kinds::Kind<'_>, namespace: &str, name: &str) -> bool {
        // The scope of a custom kind may not be known.
        let is_anywhere =
            self.namespace.is_empty() && (self.name.is_empty() || !kinds::is_built_in(&self.group));
        kind == (&*self.group, &*self.kind)
            && (namespace.is_empty() || is_anywhere || fits(&self.namespace, namespace))
            && (self.name.is_empty() || fits(&self.name, name))
    }

    /// What it returns, given the objects that it finds.
    fn answer(&self, mut found: Vec<Value>) -> Value {
        if self.name.is_empty() {
            json!({"items": found})
        } else {
            found.pop().unwrap_or_else(|| json!({}))
        }
    }
}

/// Text for people, with a star for what is not known.
pub(crate) fn starred(text: &str) -> String {
    text.replace(MARKS, "*")
}

impl Chart {
    /// Why some lookup may have gone unseen.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = Gap> {
        let estimated = self
            .survey()
            .lookups
            .iter()
            .filter(|(_, site)| self.estimated.contains(&site.rendering));
        let hangs = |(_, site): &(Query, Site)| {
            format!(
                "what {} renders depends on a lookup, and was estimated",
                self.file_of(&site.rendering)
            )
        };
        let spent = self.is_spent().then(|| self.too_many_steps());
        self.survey()
            .gaps
            .iter()
            .cloned()
            .chain(estimated.map(hangs).map(|message| Gap::new(GapKind::Unsupported, message)))
            .chain(spent)
    }

    /// Whether an analysis so far has had to leave lookups unchecked.
    pub(crate) fn has_met_a_limit(&self) -> bool {
        self.is_spent() || self.survey.get().is_some_and(|survey| !survey.gaps.is_empty())
    }

    fn is_spent(&self) -> bool {
        self.budget.as_ref().is_some_and(|budget| budget.left() == 0)
    }

    fn too_many_steps(&self) -> Gap {
        Gap::limit(format!(
            "the templates of {} take too many steps for all lookups to be checked",
            self.name()
        ))
    }

    pub(crate) fn troubles(&self, release: &Release<'_>) -> Vec<Trouble> {
        let lookups = &self.survey().lookups;
        let mut troubles: Vec<Trouble> =
            lookups.iter().filter_map(|lookup| release.unserved(lookup)).take(1).collect();
        let may_be_empty = |(query, site): &&(Query, Site)| {
            release.is_offline
                || release.target(query).is_some()
                || self.estimated.contains(&site.rendering)
        };
        let mut queries: BTreeMap<&Query, &Site> = BTreeMap::new();
        for (query, site) in lookups.iter().filter(may_be_empty) {
            queries.entry(query).or_insert(site);
        }
        if troubles.is_empty() && !queries.is_empty() && !self.is_spent() {
            troubles = Inquiry::new(self, release, &queries)
                .map(|inquiry| inquiry.troubles(&queries))
                .unwrap_or_default();
        }
        troubles
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| {
            if !self.files.values().any(|text| looks_up(text)) && !looks_up(&self.given.to_string())
            {
                return Survey::default();
            }
            let templates = Templates::new(self);
            let run = templates.run(&templates.leading_to_lookups(), &|_| json!({}));
            let unreadable = templates.library.files.iter().filter(|file| file.is_unreadable());
            let mut gaps: Vec<Gap> = unreadable
                .map(|file| {
                    let file = self.file_of(&file.name);
                    Gap::limit(format!(
                        "{file} could not be parsed, so its lookups were not checked"
                    ))
                })
                .collect();
            let queries: HashSet<_> = run.lookups.iter().map(|(query, _)| query).collect();
            if run.is_cut_short || queries.len() > MOST_QUERIES {
                gaps.push(self.too_many_steps());
            }
            Survey { lookups: if run.is_cut_short { Vec::new() } else { run.lookups }, gaps }
        })
    }
}

impl Release<'_> {
    fn found_by(&self, query: &Query) -> impl Iterator<Item = usize> {
        let is_found =
            |object: &Object| query.finds(object.id.kind(), object.namespace(), object.name());
        (0..self.objects.len())
            .filter(move |&position| self.is_new[position] && is_found(self.objects[position]))
    }

    fn target(&self, query: &Query) -> Option<usize> {
        self.found_by(query).next()
    }

    fn position(&self, document: &Document) -> Option<usize> {
        let name = document.name();
        self.objects
            .iter()
            .position(|object| object.is(document.kind()) && fits(&name, object.name()))
    }

    fn unserved(&self, (query, site): &(Query, Site)) -> Option<Trouble> {
        let is_of_group =
            |object: &Object| object.is(kinds::CRD) && object.at("spec.group") == &*query.group;
        let definitions =
            || (0..self.objects.len()).filter(|&position| is_of_group(self.objects[position]));
        let target = definitions()
            .find(|&position| self.objects[position].at("spec.names.kind") == &*query.kind)?;
        (!self.is_offline && definitions().all(|position| self.is_new[position])).then(|| Trouble {
            query: query.clone(),
            site: site.clone(),
            target: Some(target),
            harm: Harm::Unserved,
            is_certain: site.is_certain,
        })
    }
}

/// A first install, to which renders in which some lookups succeed are compared.
struct Inquiry<'a> {
    chart: &'a Chart,
    release: &'a Release<'a>,
    templates: Templates<'a>,
    files: Vec<usize>,
    /// The lookups that are sure to find nothing.
    empty: Vec<&'a Query>,
    first: Run,
    documents: Vec<Document>,
}

impl<'a> Inquiry<'a> {
    fn new(
        chart: &'a Chart,
        release: &'a Release<'a>,
        queries: &BTreeMap<&'a Query, &Site>,
    ) -> Option<Self> {
        let templates = Templates::new(chart);
        let files = templates.leading_to_lookups();
        // An object whose own template fails may be missing from the release.
        let estimated = if chart.estimated.is_empty() {
            Vec::new()
        } else {
            documents::of(&templates.run(&files, &|_| json!({})))
        };
        let is_estimated = |query: &Query| {
            estimated.iter().filter(|document| chart.estimated.contains(&document.template)).any(
                |document| {
                    let namespace =
                        document.json.text("metadata.namespace").unwrap_or(&chart.namespace);
                    document.text.contains(UNKNOWN)
                        && query.finds(document.kind(), namespace, &document.name())
                },
            )
        };
        let is_empty = |query: &&Query| {
            release.is_offline || release.target(query).is_some() || is_estimated(query)
        };
        let empty: Vec<&Query> =
            queries.keys().copied().filter(is_empty).take(MOST_QUERIES).collect();
        let mut inquiry = Self {
            chart,
            release,
            templates,
            files,
            empty,
            first: Run::default(),
            documents: Vec::new(),
        };
        inquiry.first = inquiry.run(&[], &|_| Vec::new())?;
        if inquiry.empty.is_empty() {
            return None;
        }
        inquiry.documents = documents::of(&inquiry.first);
        Some(inquiry)
    }

    /// A render in which `succeeding` find something. What others have put in the cluster is unknown.
    fn run(&self, succeeding: &[&Query], found: &dyn Fn(&Query) -> Vec<Value>) -> Option<Run> {
        let run = self.templates.run(&self.files, &|query| match query {
            _ if succeeding.contains(&query) => query.answer(found(query)),
            _ if self.release.is_offline => json!({}),
            _ if self.empty.contains(&query) => query.answer(Vec::new()),
            _ => UNKNOWN.to_string().into(),
        });
        self.templates.budget.spend(run.size());
        (!run.is_cut_short && self.templates.budget.left() > 0).then_some(run)
    }

    fn troubles(&self, sites: &BTreeMap<&Query, &Site>) -> Vec<Trouble> {
        let trouble = |queries: &[&Query]| {
            let (harm, is_certain) = self.harm(queries)?;
            let query = *queries.first()?;
            let site = (*sites.get(query)?).clone();
            Some(Trouble {
                query: query.clone(),
                site,
                target: self.release.target(query),
                harm,
                is_certain,
            })
        };
        let mut troubles: Vec<Trouble> =
            self.empty.chunks(1).filter_map(trouble).take(MOST_TROUBLES).collect();
        // A template may need several lookups to succeed at once.
        if troubles.is_empty() && self.empty.len() > 1 {
            troubles.extend(trouble(&self.empty));
        }
        troubles
    }

    /// The worst that comes of these lookups being empty, and whether that is certain.
    fn harm(&self, queries: &[&Query]) -> Option<(Harm, bool)> {
        let traced = self.run(queries, &|_| vec![LIVE.to_string().into()])?;
        let failures = self
            .first
            .failures
            .iter()
            .filter(|site| self.chart.estimated.contains(&site.rendering));
        if let Some(site) =
            failures.filter(|site| !traced.fails_at(site)).min_by_key(|site| !site.is_certain)
        {
            return Some((Harm::Fails(site.clone()), site.is_certain));
        }
        let is_looked_up = |document: &Document| {
            let namespace =
                document.json.text("metadata.namespace").unwrap_or(&self.chart.namespace);
            let name = document.name();
            queries.iter().any(|query| query.finds(document.kind(), namespace, &name))
        };
        let traced = documents::of(&traced);
        let is_changed = |document: &&Document| {
            document.text.contains(LIVE)
                || effects::counterpart(document, &self.documents).is_none()
        };
        let (kept, others): (Vec<&Document>, Vec<_>) =
            traced.iter().filter(is_changed).partition(|it| is_looked_up(it));
        let is_own = queries.iter().any(|query| self.release.target(query).is_some());

        let mut harms = Vec::new();
        if is_own && !others.is_empty() {
            let stored = |query: &Query| {
                let objects =
                    self.release.found_by(query).map(|position| self.release.objects[position]);
                objects.map(|object| effects::as_stored(object, !kept.is_empty())).collect()
            };
            let later = documents::of(&self.run(queries, &stored)?);
            harms.extend(
                others
                    .iter()
                    .filter_map(|traced| {
                        self.difference(traced, effects::counterpart(traced, &later)?)
                    })
                    .take(MOST_HARMS),
            );
        }
        if self.release.is_offline {
            harms.extend(
                kept.iter()
                    .chain(&others)
                    .filter_map(|traced| self.loss(traced, is_own))
                    .take(MOST_HARMS),
            );
        }
        harms.into_iter().min_by_key(|(_, is_certain)| !is_certain)
    }

    /// What an upgrade would render otherwise than the first install does.
    fn difference(&self, traced: &Document, later: &Document) -> Option<(Harm, bool)> {
        let Some(first) = effects::counterpart(traced, &self.documents) else {
            return self.omission(later);
        };
        let object = self.release.position(first)?;
        let compare = |used: Use| {
            let (now, then) = (used.filling(first), used.filling(later));
            let is_certain = match &then {
                Filling::Text(text) => later.is_certain || text.contains(LIVE),
                Filling::Unknown => false,
                _ => return None,
            };
            let instead = match now {
                _ if now.means(&then) => return None,
                Filling::Generated | Filling::Unknown => return None,
                Filling::Missing | Filling::Empty if used.is_injected() => return None,
                Filling::Missing => Instead::Nothing,
                Filling::Empty => Instead::Empty,
                Filling::Text(text) => {
                    Instead::Fallback(Some(text).filter(|text| self.may_quote(text, first)))
                }
            };
            Some((
                Harm::Renders { object, field: self.field(&used), instead },
                is_certain && first.is_certain,
            ))
        };
        effects::uses(traced)
            .into_iter()
            .filter_map(compare)
            .take(MOST_HARMS)
            .min_by_key(|(_, is_certain)| !is_certain)
    }

    /// An object that only an upgrade renders may be meant so, unless it carries what the cluster assigns.
    fn omission(&self, later: &Document) -> Option<(Harm, bool)> {
        let hook = later.json.at("metadata.annotations")[super::HOOK].as_str();
        let needs_assigned = later.text.contains(LIVE);
        let is_missed = hook.is_none_or(|events| events.contains("-install"))
            && (needs_assigned || (later.is_certain && later.kind() != kinds::JOB))
            && !self
                .documents
                .iter()
                .any(|first| first.template == later.template && !first.json.is_object())
            && self.release.position(later).is_none();
        let (kind, name) = (later.json.text("kind")?.to_owned(), starred(&later.name()));
        is_missed
            .then(|| (Harm::Omits { kind, name, template: later.template.clone() }, needs_assigned))
    }

    /// What is lost when a lookup never succeeds: a generated value is not kept, and a field with no fallback is blank.
    fn loss(&self, traced: &Document, is_own: bool) -> Option<(Harm, bool)> {
        let first = effects::counterpart(traced, &self.documents)?;
        let object = self.release.position(first)?;
        effects::uses(traced).into_iter().find_map(|used| {
            let instead = match used.filling(first) {
                Filling::Generated => Instead::Generated,
                Filling::Empty if !is_own && !used.is_injected() => Instead::Empty,
                _ => return None,
            };
            Some((Harm::Renders { object, field: self.field(&used), instead }, first.is_certain))
        })
    }

    fn is_written(&self, text: &str) -> bool {
        self.templates.library.files.iter().any(|file| file.text.contains(text))
    }

    fn may_quote(&self, text: &str, document: &Document) -> bool {
        let as_value = Value::from(text).to_string();
        document.kind() != kinds::SECRET
            && text.len() <= LONGEST_QUOTATION
            && !text.contains('\n')
            && self.is_written(text)
            && !self.templates.values.to_string().contains(as_value.trim_matches('"'))
    }

    /// The way to a field, as far as its keys are the templates' own words.
    fn field(&self, used: &Use) -> String {
        let step = |key: &Key| match key {
            Key::Item(position, _) => Some(format!("[{position}]")),
            Key::Field(name) if !self.is_written(name) => None,
            Key::Field(name) if name.contains(['.', '/']) => Some(format!("[\"{name}\"]")),
            Key::Field(name) => Some(format!(".{name}")),
        };
        used.path.iter().map_while(step).collect::<String>().trim_start_matches('.').to_owned()
    }
}
