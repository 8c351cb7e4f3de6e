//! A `helm_release`: Helm 3, which by default waits for workloads and not for Jobs.

use super::{is_certain, switch};
use crate::Evidence;
use crate::catalog::Need;
use crate::object::{Json, kinds};
use crate::waits::helm;
use crate::waits::kubernetes::readiness::{Waiter, Waiting};
use crate::waits::model::{Certainty, Model};
use crate::waits::software::release::{self, Chart};
use crate::waits::view::Obj;
use crate::waits::wait::{Cause, Purpose, Step, Wait};

pub(super) fn add(model: &mut Model<'_>, block: Obj) {
    let view = model.view;
    let (object, cluster) = (&view[block], view.target(block));
    let is_on = |name, default| switch(object.at(name), default);
    let waits = is_certain(object) && (is_on("wait", true) == Some(true) || is_on("atomic", false) == Some(true));
    let jobs = Some(is_on("wait_for_jobs", false) == Some(true));
    let waiting = waits.then_some(Waiting { waiter: Waiter::Legacy, jobs, doubt: None });
    let started = model.node(block, Step::Started);
    let run = helm::add_phases(model, block, started, waiting);

    let namespace = Need::object(kinds::NAMESPACE, "", object.text("spec.targetNamespace").unwrap_or_default());
    match is_on("create_namespace", false) {
        Some(false) if is_certain(object) => {
            model.need(
                run.applied,
                cluster,
                namespace,
                Wait::structural(Cause::Needs(Purpose::Begin)).at(block, "namespace"),
            );
        }
        Some(false) => {}
        Some(true) => model.provide(started, cluster, namespace, Certainty::Sure(Evidence::Declared)),
        None => model.provide(started, cluster, namespace, Certainty::Possible),
    }

    let chart = Chart {
        names: object.text("spec.chart.name").into_iter().collect(),
        values: object.at("values"),
        values_field: "values",
        has_unseen_values: object.flag("spec.chart.hasUnseenValues"),
        overridden: object.strings("spec.chart.unknownPaths").collect(),
        skips_crds: is_on("skip_crds", false) != Some(false),
    };
    release::add(model, block, &chart, run, waiting);
}
