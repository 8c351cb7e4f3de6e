//! Whether a cluster could have HelmReleases or Kustomizations that are not in view.

use waitknot::Object;

use super::source::{is_third_party, source_id};
use crate::repository::cluster::Cluster;
use waitknot_object::Json;
use waitknot_object::json::is_unresolved;
use waitknot_object::kinds::APPLICATION;
use waitknot_object::kinds::CRD;
use waitknot_object::kinds::HELM_RELEASE;
use waitknot_object::kinds::{KUSTOMIZATION, RESOURCE_SET};

/// Kinds and charts that make Flux objects, whatever they are given.
const MAKERS: [&str; 1] = ["GitOpsSet"];
const MAKING_CHARTS: [&str; 1] = ["flux2-sync"];

pub fn may_hide_others(cluster: &Cluster<'_>, object: &Object) -> bool {
    if object.id.is_any(&[KUSTOMIZATION, HELM_RELEASE])
        && (is_unresolved(object.name()) || is_unresolved(object.namespace()))
    {
        return true;
    }
    if object.is(HELM_RELEASE) {
        let is_rendered =
            cluster.charts.iter().any(|(installer, _)| installer.json() == object.json());
        // A team's own charts often hold releases.
        let source = source_id(object.at("spec.chart.spec.sourceRef"), object);
        let is_own =
            !matches!(&*source.kind, "" | "HelmRepository") && !is_third_party(cluster, &source);
        let name = object
            .text("spec.chart.spec.chart")
            .or(object.text("spec.chartRef.name"))
            .unwrap_or_default();
        return !is_rendered
            && (is_own || MAKING_CHARTS.contains(&name) || holds_flux_objects(object));
    }
    let is_plain = object.group().ends_with(".toolkit.fluxcd.io")
        || object.id.is_any(&[CRD, APPLICATION, RESOURCE_SET]);
    MAKERS.contains(&object.kind()) || (!is_plain && holds_flux_objects(object))
}

/// As the template of a policy, a composition or a chart of raw manifests does.
fn holds_flux_objects(object: &Object) -> bool {
    let spec = if object.is(HELM_RELEASE) { object.at("spec.values") } else { object.at("spec") }
        .to_string();
    [KUSTOMIZATION, HELM_RELEASE].iter().any(|(group, _)| spec.contains(&format!("{group}/v")))
}
