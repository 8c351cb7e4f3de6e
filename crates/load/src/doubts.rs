//! Keeps a finding from being surer than what was read of a repository allows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use waitknot::{Evidence, Finding, Install, Object, Rule, Severity, Subject};

use super::repository::Part;
use super::repository::fields::{Fields, INSTALLERS, is_any};

const UNREACHED: &str = "no entry point reaches these files, so what is installed along with them is unknown";

/// Objects by their kind and name.
type Names<'i> = HashMap<(&'i str, &'i str), Vec<&'i Object>>;

#[derive(Default)]
pub struct Doubts {
    is_unreached: bool,
    /// It is the whole of a cluster, so what other clusters have does not help it.
    is_whole: bool,
    unread: Vec<Object>,
    /// The kind and name of every installer of the other parts.
    elsewhere: Arc<HashSet<(String, String)>>,
}

impl Doubts {
    pub fn of(parts: &[Part]) -> Vec<Self> {
        let installers = parts.iter().flat_map(|part| &part.objects).filter(|object| is_any(object, &INSTALLERS));
        let everywhere = Arc::new(installers.map(|object| (object.kind().into(), object.name().into())).collect());
        let doubts = |part: &Part| Self {
            is_unreached: part.is_unreached,
            is_whole: part.is_whole,
            unread: part.unread.clone(),
            elsewhere: if parts.len() > 1 { Arc::clone(&everywhere) } else { Arc::default() },
        };
        parts.iter().map(doubts).collect()
    }

    pub fn apply(&self, findings: &mut Vec<Finding>, install: &Install) {
        if findings.is_empty() {
            return;
        }
        let mut names = Names::new();
        for object in install.objects() {
            names.entry((object.kind(), object.name())).or_default().push(object);
        }
        let behind_unread = self.behind_unread(install);
        findings
            .retain(|finding| self.is_whole || self.elsewhere.is_empty() || !self.is_met_elsewhere(finding, &names));
        for finding in findings {
            let is_declared = finding.chain.iter().all(|step| step.evidence == Evidence::Declared);
            if self.is_unreached {
                finding.notes.push(UNREACHED.to_owned());
                if !is_declared || finding.chain.is_empty() {
                    finding.severity =
                        if finding.severity == Severity::Error { Severity::Warning } else { Severity::Note };
                }
            } else if let Some(unread) = self.possible_provider(finding, &behind_unread).filter(|_| !is_declared) {
                finding
                    .notes
                    .push(format!("unproven: {unread} was not read in full, and may bring what is waited for"));
                finding.severity = finding.severity.min(Severity::Warning);
            }
        }
    }

    /// A part of a cluster may depend on what another part has.
    fn is_met_elsewhere(&self, finding: &Finding, names: &Names<'_>) -> bool {
        let field = finding.location.field.as_deref().filter(|_| finding.rule == Rule::MissingDependency);
        let index =
            field.and_then(|field| field.strip_prefix("spec.dependsOn[")?.strip_suffix(']')?.parse::<usize>().ok());
        let target = |waiter: &Object| Some(waiter.items("spec.dependsOn").get(index?)?.text("name")?.to_owned());
        let Some(name) = named(names, &finding.subject).find_map(target) else { return false };
        let kind = &finding.subject.kind;
        let is_here = names.contains_key(&(kind.as_str(), name.as_str()));
        (self.is_unreached || !is_here) && self.elsewhere.contains(&(kind.clone(), name))
    }

    /// By kind and name, the installers that are unread or come after one that is, with the first of those.
    fn behind_unread<'i>(&'i self, install: &'i Install) -> HashMap<(&'i str, &'i str), usize> {
        let mut dependents = Names::new();
        for object in install.objects() {
            for name in object.items("spec.dependsOn").iter().filter_map(|entry| entry.text("name")) {
                dependents.entry((object.kind(), name)).or_default().push(object);
            }
        }
        let mut behind = HashMap::new();
        for (index, unread) in self.unread.iter().enumerate() {
            let mut pending = vec![unread];
            while let Some(object) = pending.pop() {
                let name = (object.kind(), object.name());
                behind.entry(name).or_insert(index);
                pending.extend(dependents.remove(&name).unwrap_or_default());
            }
        }
        behind
    }

    /// An unread installer that is in the knot, comes before it, or says that it brings CRDs.
    fn possible_provider(&self, finding: &Finding, behind_unread: &HashMap<(&str, &str), usize>) -> Option<&Object> {
        let before = finding.members.iter().filter_map(|member| behind_unread.get(&(&*member.kind, &*member.name)));
        let mut candidates = self.unread.iter().take_while(|_| finding.rule == Rule::CrdOrder);
        let brings_crds = candidates.position(|unread| unread.name().contains("crd"));
        before.copied().chain(brings_crds).min().map(|index| &self.unread[index])
    }
}

fn named<'i>(names: &'i Names<'i>, subject: &'i Subject) -> impl Iterator<Item = &'i Object> {
    let namesakes = names.get(&(&*subject.kind, &*subject.name)).into_iter().flatten().copied();
    namesakes.filter(|object| object.namespace().is_empty() || object.namespace() == subject.namespace)
}
