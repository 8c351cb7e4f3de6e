//! The rules, by name.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

macro_rules! rules {
    ($($variant:ident $name:literal $summary:literal)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $summary] $variant,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in findings, settings and annotations.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it finds, in one line.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }

            /// Its page, in Markdown.
            pub fn page(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("../../docs/rules/", $name, ".md")),)* }
            }
        }
    };
}

rules! {
    WaitCycle "wait-cycle" "A loop of waits: declared, or through DNS, the pod network, a Secret, a source or a node"
    MissingDependency "missing-dependency" "A dependsOn target that nothing creates"
    MissingObject "missing-object" "A health check's target, a source or a CRD that nothing creates"
    HookOrder "hook-order" "A Helm hook or an Argo CD wave that needs something from a later one"
    CrdOrder "crd-order" "A custom resource that is validated before the installer of its CRD can run"
    UnboundClaim "unbound-claim" "A wait for a PersistentVolumeClaim that binds only once a later pod uses it"
    SelfLookup "self-lookup" "A Helm lookup of what the same release creates"
    PeerOrdering "peer-ordering" "Terraform creates one peer only after another that cannot be healthy without it"
    WebhookRace "webhook-race" "An install that a starting fail-closed webhook can refuse, and that is not retried"
    WebhookLockout "webhook-lockout" "A fail-closed webhook that gates its own recovery, alone or through others"
    ForeignClusterDomain "foreign-cluster-domain" "A Service of this cluster, named under another cluster domain"
    StaleJob "stale-job" "A run-once Job that has failed, is outdated or expires, and is never recreated"
    RolloutStandoff "rollout-standoff" "A new pod that needs the volume, host port or node that the old pod keeps"
    QuorumWait "quorum-wait" "A pod that is unready without peers that start, or resolve, only once it is ready"
    DrainBlock "drain-block" "A PodDisruptionBudget that allows no eviction"
    SidecarJob "sidecar-job" "An injected sidecar that keeps an awaited Job from finishing"
    OrphanedDependent "orphaned-dependent" "A webhook, APIService, conversion or finalizer that outlives its backend"
    FailedRoot "failed-root" "A stalled, suspended or failing object at the root of what is stuck"
    FailedBuild "failed-build" "A source that its controller can never build or render"
    RefusedPod "refused-pod" "A workload whose pods Pod Security, a ResourceQuota or a LimitRange refuses"
    MissingPermission "missing-permission" "A container that must call the API with a right that nothing gives it"
    BlockedTraffic "blocked-traffic" "A NetworkPolicy that cuts off DNS, a polled Service, a webhook or a source"
    TeardownOrder "teardown-order" "An uninstall that removes what a finalizer or a delete hook still needs"
    ShortTimeout "short-timeout" "An installer that gives up on another sooner than that one may take"
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|rule| rule.name()).collect();
            let near =
                crate::text::nearest(name, &names).map(|near| format!(" (did you mean {near}?)"));
            format!(
                "`{name}` is not a rule{}; the rules are {}",
                near.unwrap_or_default(),
                names.join(", ")
            )
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
