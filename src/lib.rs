//! Finds Kubernetes installs that will wait forever, and says which wait to cut.
//!
//! An [`Install`] becomes one graph of milestones and waits. What the solver cannot reach is stuck, and each knot
//! among the stuck is one [`Finding`]. The library does no I/O, and builds for `wasm32`.
//!
//! ```
//! let yaml = "
//! apiVersion: helm.toolkit.fluxcd.io/v2
//! kind: HelmRelease
//! metadata: {name: api, namespace: shop}
//! spec: {dependsOn: [{name: api}]}
//! ";
//! let mut install = waitknot::Install::default();
//! install.extend(waitknot::read_objects(yaml, "releases.yaml")?);
//! let report = waitknot::analyse(&install, &waitknot::Settings::default());
//! assert_eq!(report.findings[0].message, "api waits for itself");
//! # Ok::<(), waitknot::Error>(())
//! ```

pub mod admission;
mod catalog;
mod chart;
mod diagnostic;
mod error;
pub mod fix;
mod graph;
mod install;
mod object;
#[cfg(feature = "pictures")]
pub mod picture;
#[cfg(feature = "terraform")]
pub mod preflight;
mod report;
mod rules;
mod settings;
mod sort;
#[cfg(feature = "terraform")]
pub mod terraform;
pub mod text;
mod waits;

pub use chart::Chart;
pub use diagnostic::{Doubt, DoubtKind, Evidence, Gap, GapKind, Rule, Scenario, Severity};
pub use error::Error;
pub use install::{Coverage, FailedBuild, Install, Installer};
pub use object::{DoubledKey, Object, read_objects, read_values};
pub use report::{Action, Edit, Finding, Fix, Identity, Location, Report, Step, Subject};
pub use rules::{Explanation, analyse, why};
pub use settings::Settings;
