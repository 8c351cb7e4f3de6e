//! What the catalog says of a workload, by its images.

use crate::Evidence;
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::object::pod::Pod;
use crate::object::{Json, script};
use crate::waits::kubernetes::jobs;
use crate::waits::model::{Certainty, Model};
use crate::waits::view::{LOCAL, Obj};
use crate::waits::wait::{Cause, Purpose, Scope, Step, Wait};

const ONLY_A_SETTING: &Doubt = &Doubt::new(DoubtKind::Intent, "it breaks what the operator makes, not the operator");

pub(in crate::waits) fn add(model: &mut Model<'_>, workload: Obj, pod: Pod<'_>) {
    let cluster = model.view.cluster(workload);
    super::quorum::add(model, workload, pod);
    // A Job may use a server's image for a tool that is in it.
    for container in pod.containers().filter(|container| container.is_main && !pod.runs_once()) {
        let Some((entry, component)) = model.catalog.image(container.image()) else { continue };
        let ready = model.node(workload, Step::Ready);
        for need in &component.provides {
            model.provide(ready, cluster, need.clone(), Certainty::Sure(Evidence::Catalog));
        }
        let known =
            |cause, field: String| Wait::new(cause, Evidence::Catalog).at(workload, field).during(Scope::STARTUP);
        for need in &component.needs {
            model.need(
                ready,
                cluster,
                need.clone(),
                known(Cause::Needs(Purpose::BeReady), format!("{}.image", container.field)),
            );
        }
        let resolves_names = component.resolves_names || script::names_the_api_server(&container);
        if resolves_names && pod.uses_cluster_dns() && pod.spec.items("hostAliases").is_empty() {
            model.need(ready, cluster, Need::Dns, known(Cause::Needs(Purpose::BeReady), pod.field("dnsPolicy")));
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
