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
mod analysis;
mod catalog;
mod diagnostic;
pub mod fix;
mod formats;
mod graph;
mod input;
mod kubernetes;
mod model;
#[cfg(feature = "pictures")]
pub mod picture;
#[cfg(feature = "terraform")]
pub mod preflight;
mod report;
mod rules;
mod settings;
pub mod text;
pub mod tools;

pub use analysis::{
    Coverage, Dependency, Explanation, Leg, Schedule, analyse, analyse_without_fixes, timing, why,
};
pub use catalog::built_in_entries as catalog_entries;
pub use diagnostic::{Doubt, DoubtKind, Evidence, Gap, GapKind, Rule, Scenario, Severity};
pub use formats::chart::Chart;
pub use formats::chart::template::Template;
pub use input::{FailedBuild, Install};
pub use kubernetes::software::packages::{UnreadChart, is_known_url, remote_base};
pub use model::failure::spoken as spoken_duration;
pub use report::{Action, Edit, Finding, Fix, Identity, Report, Step, Subject};
pub use settings::{Ignore, Plugin, Settings};
pub use tools::Installer;
pub use waitknot_object::{
    DoubledKey, Error, FieldPath, Location, Object, read_objects, read_values,
};
