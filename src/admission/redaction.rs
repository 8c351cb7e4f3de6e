//! `redactOtherNamespaces`: what a reply may say to someone who can read only the request's namespace.
//!
//! Any sentence of a finding may name an object, and not only its members. So no sentence is searched for names.
//! The analysis runs again without the other namespaces, and the reply takes its words from that run.

use std::collections::HashSet;

use waitknot_object::{Id, Object, kinds};

use super::request::Request;
use crate::analysis;
use crate::catalog::Need;
use crate::input::{Facts, Install};
use crate::model::domains::COREFILE;
use crate::report::{Finding, Subject};
use crate::settings::Settings;

pub(super) struct Redaction {
    namespace: String,
    /// The request's object, and those in its namespace.
    visible: HashSet<Subject>,
    /// What the analysis finds without the other namespaces.
    findings: Vec<Finding>,
}

impl Redaction {
    /// `install` is the cluster after the request.
    pub fn new(request: &Request, mut install: Install, settings: &Settings) -> Self {
        let requested = &request.object;
        let namespace =
            if requested.is(kinds::NAMESPACE) { requested.name() } else { requested.namespace() };
        let is_own =
            |id: &Id| *id == *requested.id || (!namespace.is_empty() && id.namespace == namespace);
        let is_visible =
            |object: &Object| is_own(&object.id) && object.installer.as_deref().is_none_or(is_own);

        let visible = install.objects.iter().filter(|object| is_visible(object));
        let visible = visible.map(|object| Subject::from(&*object.id)).collect();
        install
            .objects
            .retain(|object| is_visible(object) || describes_the_cluster(object, namespace));
        let may_know = |need: &Need| match need {
            Need::Object(id) if id.kind() == kinds::NAMESPACE => id.name == namespace,
            Need::Object(id) => id.namespace.is_empty() || is_own(id),
            _ => true,
        };
        // A fact that is not listed here is left out, so a new one cannot bring a name in.
        let all = install.facts;
        install.facts = Facts {
            listed: all.listed,
            is_delete: all.is_delete,
            request: all.request.map(|ids| ids.into_iter().filter(is_own).collect()),
            replaced: all.replaced.into_iter().filter(is_visible).collect(),
            charts: all.charts.into_iter().filter(|(installer, _)| is_own(installer)).collect(),
            provided: all.provided.into_iter().filter(may_know).collect(),
            ..Facts::default()
        };
        Self {
            namespace: namespace.to_owned(),
            visible,
            findings: analysis::find(&install, settings).findings,
        }
    }

    /// The finding in words that nothing in another namespace went into. `None` if it cannot be told without them.
    pub fn reworded(&self, finding: &Finding) -> Option<Finding> {
        let is_own =
            |member: &Subject| member.namespace == self.namespace || self.visible.contains(member);
        if !finding.members.iter().all(is_own) {
            return None;
        }
        let own = self.findings.iter().find(|own| {
            (own.rule, own.scenario, &own.subject, &own.members)
                == (finding.rule, finding.scenario, &finding.subject, &finding.members)
        })?;
        Some(Finding { severity: finding.severity, ..own.clone() })
    }

    pub fn may_name(&self, member: &Subject) -> bool {
        self.visible.contains(member)
    }
}

/// What findings within one namespace rest on, and that belongs to no other tenant.
fn describes_the_cluster(object: &Object, namespace: &str) -> bool {
    object.id.is_any(&[kinds::NODE, kinds::STORAGE_CLASS])
        || (object.is(kinds::NAMESPACE) && object.name() == namespace)
        || (object.is(kinds::CONFIG_MAP) && (object.namespace(), object.name()) == COREFILE)
}
