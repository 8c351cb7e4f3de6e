//! Compares the findings after a change with those before it.

use std::collections::HashMap;

use super::{Finding, Identity};
use crate::diagnostic::Severity;

/// The errors and warnings that may be there. Notes do not count.
#[derive(Clone)]
pub(crate) struct Allowance(HashMap<Identity, Vec<Severity>>);

impl Allowance {
    pub fn of<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Self {
        let mut allowed: HashMap<Identity, Vec<Severity>> = HashMap::new();
        for finding in findings.into_iter().filter(|finding| finding.severity > Severity::Note) {
            allowed.entry(Identity::of(finding)).or_default().push(finding.severity);
        }
        Self(allowed)
    }

    /// Uses up the mildest entry that covers the finding, and says whether there was one.
    pub fn take(&mut self, finding: &Finding) -> bool {
        let Some(allowed) = self.0.get_mut(&Identity::of(finding)) else { return false };
        let covering = (0..allowed.len())
            .filter(|&at| allowed[at] >= finding.severity)
            .min_by_key(|&at| allowed[at]);
        covering.map(|at| allowed.swap_remove(at)).is_some()
    }

    /// Whether a finding after the change speaks against it. Ask once for each, worst first.
    pub fn is_exceeded_by(&mut self, finding: &Finding) -> bool {
        finding.severity > Severity::Note && !self.take(finding)
    }
}

/// Why a change that leaves or causes `left` is no fix, for `finding` if it is meant for just one.
pub(crate) fn objection(finding: Option<&Finding>, left: &Finding) -> String {
    match finding.map(Identity::of) == Some(Identity::of(left)) {
        true => "the finding remains".to_owned(),
        false => format!("it leaves {}[{}]: {}", left.severity, left.rule, left.message),
    }
}

/// The work of one analysis, in objects. Explaining a finding takes as long as several of them.
pub(crate) fn cost(objects: usize, findings: usize) -> usize {
    1 + objects + 5 * findings
}
