//! What the catalog says of a workload, by its images.

use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json};

use crate::catalog::{Need, split_image};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::formats::shell;
use crate::kubernetes::{cuts, jobs};
use crate::model::{Cause, Certainty, LOCAL, Model, ObjectIndex, Purpose, Scope, Step, Wait};

const ONLY_A_SETTING: &Doubt =
    &Doubt::new(DoubtKind::Intent, "it breaks what the operator makes, not the operator");

pub(crate) fn add(model: &mut Model<'_>, workload: ObjectIndex, pod: Pod<'_>) {
    let cluster = model.view.cluster(workload);
    super::quorum::add(model, workload, pod);
    // A Job may use a server's image for a tool that is in it.
    for container in pod.containers().filter(|container| container.is_main && !pod.runs_once()) {
        let Some((entry, component)) = model.catalog.image(container.image()) else { continue };
        let ready = model.node(workload, Step::Ready);
        let is_in_place = component
            .usual_namespace
            .as_ref()
            .is_none_or(|usual| usual == pod.workload.namespace());
        let certainty =
            if is_in_place { Certainty::Sure(Evidence::Catalog) } else { Certainty::Likely };
        for need in &component.provides {
            model.provide(ready, cluster, need.clone(), certainty);
        }
        let known = |cause, field: FieldPath| {
            Wait::new(cause, Evidence::Catalog).at(workload, field).during(Scope::STARTUP)
        };
        for need in component.needs_at(Some(split_image(container.image()).1)) {
            model.need(
                ready,
                cluster,
                need.clone(),
                known(Cause::Needs(Purpose::BeReady), container.field.join("image")),
            );
        }
        let resolves_names = component.resolves_names || shell::names_the_api_server(&container);
        if resolves_names && pod.uses_cluster_dns() && pod.spec.items("hostAliases").is_empty() {
            model.need(
                ready,
                cluster,
                Need::Dns,
                known(Cause::Needs(Purpose::BeReady), pod.field("dnsPolicy"))
                    .cut_by(cuts::use_node_resolver),
            );
        }
        if let Some((field, domain)) = jobs::domain_setting(entry, pod)
            && cluster == LOCAL
            && model.domains.is_foreign(domain) == Some(true)
        {
            let configured = model.node(workload, Step::Applied);
            let wait = known(Cause::ForeignSetting { domain: domain.to_owned() }, field);
            model.wait(configured, Vec::new(), wait.doubted(Some(ONLY_A_SETTING)));
        }
    }
}
