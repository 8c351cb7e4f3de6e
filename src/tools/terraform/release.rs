//! A `helm_release`: Helm 3, which by default waits for workloads and not for Jobs.

use waitknot_object::{Json, kinds};

use super::{is_certain, switch};
use crate::catalog::Need;
use crate::diagnostic::Evidence;
use crate::kubernetes::readiness::{Waiting, until_ready};
use crate::kubernetes::software::release::{self, Chart};
use crate::model::{Cause, Certainty, Model, ObjectIndex, Purpose, Step, Wait};
use crate::tools::helm::phases;
use crate::tools::helm::waiters::legacy;

pub(super) fn add(model: &mut Model<'_>, block: ObjectIndex) {
    let view = model.view;
    let (object, cluster) = (&view[block], view.target(block));
    let is_on = |name, default| switch(object.at(name), default);
    let waits = is_certain(object)
        && (is_on("wait", true) == Some(true) || is_on("atomic", false) == Some(true));
    let jobs = until_ready(is_on("wait_for_jobs", false) == Some(true));
    let waiting = waits.then_some(Waiting {
        check: |_, object, _| legacy(object),
        jobs,
        lenience: Some(crate::tools::helm::waiters::LEGACY_MAY_PASS),
        doubt: None,
        cut: Some(super::cuts::stop_waiting_for_release),
    });
    let started = model.node(block, Step::Started);
    let run = phases::add_phases(model, block, started, waiting, phases::Hooks::default());

    let namespace =
        Need::object(kinds::NAMESPACE, "", object.text("spec.targetNamespace").unwrap_or_default());
    match is_on("create_namespace", false) {
        Some(false) if is_certain(object) => {
            model.need(
                run.applied,
                cluster,
                namespace,
                Wait::structural(Cause::Needs(Purpose::Begin))
                    .at(block, "namespace")
                    .cut_by(super::cuts::create_namespace),
            );
        }
        Some(false) => {}
        Some(true) => {
            model.provide(started, cluster, namespace, Certainty::Sure(Evidence::Declared))
        }
        None => model.provide(started, cluster, namespace, Certainty::Possible),
    }

    let chart = Chart {
        name: object.text("spec.chart.name"),
        version: object.text("spec.chart.version"),
        release_name: None,
        installed_as: object.text("name").unwrap_or_default(),
        is_patched: object.flag("spec.chart.isPatched"),
        values: object.at("values"),
        values_field: "values".into(),
        has_unseen_values: object.flag("spec.chart.hasUnseenValues"),
        overridden: object.strings("spec.chart.unknownPaths").collect(),
        skips_crds: is_on("skip_crds", false) != Some(false),
    };
    release::add(model, block, &chart, run, waiting);
}
