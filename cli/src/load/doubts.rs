//! Keeps a finding from being surer than what was read of a repository allows.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use waitknot::{Evidence, Finding, Install, Object, Rule, Severity, Subject};

use super::repository::Part;
use super::repository::fields::{Fields, INSTALLERS, is_any};

const UNREACHED: &str = "no entry point reaches these files, so what is installed along with them is unknown";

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
        findings.retain(|finding| self.is_whole || !self.is_met_elsewhere(finding, install));
        for finding in findings {
            let is_declared = finding.chain.iter().all(|step| step.evidence == Evidence::Declared);
            if self.is_unreached {
                finding.notes.push(UNREACHED.to_owned());
                if !is_declared || finding.chain.is_empty() {
                    finding.severity =
                        if finding.severity == Severity::Error { Severity::Warning } else { Severity::Note };
                }
            } else if let Some(unread) = self.possible_provider(finding, install).filter(|_| !is_declared) {
                finding
                    .notes
                    .push(format!("unproven: {unread} was not read in full, and may bring what is waited for"));
                finding.severity = finding.severity.min(Severity::Warning);
            }
        }
    }

    /// A part of a cluster may depend on what another part has.
    fn is_met_elsewhere(&self, finding: &Finding, install: &Install) -> bool {
        let field = finding.location.field.as_deref().filter(|_| finding.rule == Rule::MissingDependency);
        let index =
            field.and_then(|field| field.strip_prefix("spec.dependsOn[")?.strip_suffix(']')?.parse::<usize>().ok());
        let target = |waiter: &Object| Some(waiter.items("spec.dependsOn").get(index?)?.text("name")?.to_owned());
        let Some(name) = named(install, &finding.subject).find_map(target) else { return false };
        let kind = &finding.subject.kind;
        let is_here = install.objects().iter().any(|object| object.kind() == kind && object.name() == name);
        (self.is_unreached || !is_here) && self.elsewhere.contains(&(kind.clone(), name))
    }

    /// An unread installer that is in the knot, comes before it, or says that it brings CRDs.
    fn possible_provider(&self, finding: &Finding, install: &Install) -> Option<&Object> {
        if self.unread.is_empty() {
            return None;
        }
        let mut pending: Vec<&Object> = finding.members.iter().flat_map(|member| named(install, member)).collect();
        let mut before = BTreeSet::new();
        while let Some(object) = pending.pop() {
            if before.insert((object.kind(), object.name())) {
                let is_dependency = |other: &&Object| {
                    other.kind() == object.kind()
                        && object.items("spec.dependsOn").iter().any(|entry| entry["name"] == other.name())
                };
                pending.extend(install.objects().iter().filter(is_dependency));
            }
        }
        let brings_crds = |unread: &Object| finding.rule == Rule::CrdOrder && unread.name().contains("crd");
        self.unread.iter().find(|unread| before.contains(&(unread.kind(), unread.name())) || brings_crds(unread))
    }
}

fn named<'i>(install: &'i Install, subject: &'i Subject) -> impl Iterator<Item = &'i Object> {
    install.objects().iter().filter(|object| {
        let is_there = object.namespace().is_empty() || object.namespace() == subject.namespace;
        object.kind() == subject.kind && object.name() == subject.name && is_there
    })
}
