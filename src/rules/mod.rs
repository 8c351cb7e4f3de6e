//! A file for each rule. A rule names and explains what the solver found; it does not search for loops again.

pub(crate) mod awaited;
mod blocked_traffic;
mod crd_order;
mod drain_block;
mod failed_build;
mod failed_root;
mod foreign_cluster_domain;
mod helm;
mod hook_order;
pub(crate) mod knot;
mod missing_dependency;
mod missing_object;
mod missing_permission;
mod orphaned_dependent;
mod quorum_wait;
mod refused_pod;
mod rollout_standoff;
mod short_timeout;
mod sidecar_job;
mod stale_job;
pub(crate) mod teardown_order;
#[cfg(feature = "terraform")]
mod terraform;
mod unbound_claim;
pub(crate) mod verdict;
mod wait_cycle;
mod webhook_lockout;
mod webhook_race;
pub(crate) mod wording;

use crate::model::Model;
use knot::Knot;
use verdict::{Draft, Verdict};

enum Check {
    /// Names a knot. The first in the list to recognise one explains it.
    Explains(fn(&Knot<'_>) -> Option<Verdict>),
    /// Finds what is no knot: a race, or a wrong result.
    Finds(fn(&Model<'_>) -> Vec<Draft>),
}

const CHECKS: &[Check] = &[
    Check::Explains(failed_build::explain),
    Check::Explains(missing_dependency::explain),
    Check::Explains(missing_object::explain),
    Check::Explains(foreign_cluster_domain::explain),
    Check::Explains(stale_job::explain),
    Check::Explains(orphaned_dependent::explain),
    Check::Explains(failed_root::explain),
    Check::Explains(refused_pod::explain),
    Check::Explains(missing_permission::explain),
    Check::Explains(blocked_traffic::explain),
    Check::Explains(teardown_order::explain),
    Check::Explains(sidecar_job::explain),
    Check::Explains(drain_block::explain),
    Check::Explains(rollout_standoff::explain),
    Check::Explains(quorum_wait::explain),
    Check::Explains(webhook_lockout::explain),
    #[cfg(feature = "terraform")]
    Check::Explains(terraform::peer_ordering::explain),
    Check::Explains(unbound_claim::explain),
    Check::Explains(crd_order::explain),
    Check::Explains(helm::deleted_hook::explain),
    Check::Explains(hook_order::explain),
    Check::Explains(wait_cycle::explain),
    Check::Finds(webhook_race::check),
    Check::Finds(short_timeout::check),
    Check::Finds(helm::self_lookup::check),
];

pub(crate) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    CHECKS.iter().find_map(|check| match check {
        Check::Explains(explain) => explain(knot),
        Check::Finds(_) => None,
    })
}

/// The findings that are about no knot.
pub(crate) fn find_others(model: &Model<'_>) -> impl Iterator<Item = Draft> {
    CHECKS.iter().flat_map(move |check| match check {
        Check::Finds(find) => find(model),
        Check::Explains(_) => Vec::new(),
    })
}
