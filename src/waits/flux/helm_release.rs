//! A HelmRelease: its prerequisites, then Helm.

use serde_json::Value;

use crate::Evidence;
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::object::{Json, Object, kinds};
use crate::waits::helm;
use crate::waits::kubernetes::readiness::{Waiter, Waiting};
use crate::waits::model::{Certainty, Model};
use crate::waits::software::release::{self, Chart};
use crate::waits::view::{Obj, View};
use crate::waits::wait::{Cause, Purpose, Wait};

const RETRIED_AS_UPGRADE: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "a failed install is retried as an upgrade, and the upgrade does not wait");

pub(in crate::waits) fn add(model: &mut Model<'_>, release: Obj) {
    let view = model.view;
    let object = &view[release];
    let source_field = if object.at("spec.chartRef").is_null() { "spec.chart.spec.sourceRef" } else { "spec.chartRef" };
    let started = super::start(model, release, source_field);
    super::needs_inputs(model, started, release, "spec.valuesFrom");

    let waiting = waiting(object);
    let run = helm::add_phases(model, release, started, waiting);
    let cluster = view.target(release);
    let created = object.text("spec.targetNamespace").filter(|_| object.flag("spec.install.createNamespace"));
    if let Some(namespace) = created {
        let need = Need::object(kinds::NAMESPACE, "", namespace);
        model.provide(started, cluster, need, Certainty::Sure(Evidence::Declared));
    }
    // A rendered chart may bring its target namespace, and its objects say for themselves what they need.
    let unread_target = ("spec.targetNamespace", run.applied);
    let fields = [("spec.storageNamespace", started)]
        .into_iter()
        .chain(view.members(release).is_empty().then_some(unread_target));
    for (field, waiter) in fields {
        if let Some(namespace) = object.text(field).filter(|&namespace| Some(namespace) != created) {
            let wait = Wait::structural(Cause::Needs(Purpose::Begin)).at(release, field);
            model.need(waiter, cluster, Need::object(kinds::NAMESPACE, "", namespace), wait);
        }
    }

    let values_from = object.items("spec.valuesFrom");
    let names = chart_names(view, release);
    // Reading values unpacks them.
    let is_known = names.iter().any(|name| model.catalog.chart(name).is_some());
    let chart = Chart {
        names,
        values: if is_known { object.at("spec.values") } else { &Value::Null },
        values_field: "spec.values",
        has_unseen_values: values_from.iter().any(|source| source.text("targetPath").is_none()),
        overridden: values_from.iter().filter_map(|source| source.text("targetPath")).collect(),
        skips_crds: object.at("spec.install.crds") == "Skip" || object.flag("spec.install.skipCRDs"),
    };
    release::add(model, release, &chart, run, waiting);
}

fn waiting(release: &Object) -> Option<Waiting> {
    let waiter = match release.text("spec.waitStrategy.name") {
        Some("poller") => Waiter::Kstatus,
        Some("legacy") => Waiter::Legacy,
        _ => Waiter::EitherHelm,
    };
    let recovers = retries_in_place(release) && release.flag("spec.upgrade.disableWait");
    let jobs = Some(!release.flag("spec.install.disableWaitForJobs"));
    (!release.flag("spec.install.disableWait")).then_some(Waiting {
        waiter,
        jobs,
        doubt: recovers.then_some(RETRIED_AS_UPGRADE),
    })
}

fn retries_in_place(release: &Object) -> bool {
    release.at("spec.install.strategy.name") == "RetryOnFailure"
}

/// Whether Flux tries again after a failed install.
pub(crate) fn is_retried(release: &Object) -> bool {
    let retries = release.at("spec.install.remediation.retries");
    retries_in_place(release) || !(retries.is_null() || retries == 0)
}

/// The names that may say which software it is, the most telling first.
fn chart_names(view: &View, release: Obj) -> Vec<&str> {
    let object = &view[release];
    let of_source = |&source: &Obj| view[source].text("spec.chart").or(view[source].text("spec.url"));
    let chart = object
        .text("spec.chart.spec.chart")
        .or_else(|| super::sources(view, release, "spec.chartRef").iter().find_map(of_source));
    let chart = chart.and_then(|path| path.trim_end_matches('/').rsplit('/').next());
    // With no name for the chart itself, Helm's default name for the release is the best there is.
    let default_name = chart.is_none().then_some(object.name());
    chart.into_iter().chain(object.text("spec.releaseName").or(default_name)).collect()
}
