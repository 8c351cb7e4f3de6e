//! Proxies that are added to a Job's pod as ordinary containers, and never exit.

use serde_json::Value;
use waitknot_object::pod::Pod;
use waitknot_object::{Json, kinds};

use crate::catalog::entry::{Injector, Values};
use crate::catalog::{self, Entry};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::model::{Cause, Model, ObjectIndex, Step, Wait};

const MAY_BE_NATIVE: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "a mesh that injects native sidecars, as newer ones do by default, does not hold the Job",
);
const MAY_BE_STOPPED: &Doubt =
    &Doubt::new(DoubtKind::Runtime, "the Job's program may stop the proxy by itself");

pub(crate) fn add(model: &mut Model<'_>, job: ObjectIndex, pod: Pod<'_>) {
    let view = model.view;
    if view[job].condition("Complete").is_some() {
        return;
    }
    let namespaces = view.named(view.cluster(job), kinds::NAMESPACE, "", view[job].namespace());
    let marked =
        [Some(pod.metadata), namespaces.first().map(|&namespace| view[namespace].at("metadata"))];
    let says = |signs: &Values| marked.iter().flatten().any(|metadata| has_any(metadata, signs));

    for (entry, injector) in
        model.catalog.entries().filter_map(|entry| Some((entry, entry.injector.as_ref()?)))
    {
        let is_written = pod
            .containers()
            .any(|container| container.is_main && container.json["name"] == *injector.container);
        let is_native = || {
            pod.containers().any(|container| container.json["name"] == *injector.container)
                || injects_natively(model, job, entry, injector)
        };
        let is_injected = || {
            !pod.host_network()
                && says(&injector.enabled_by)
                && !says(&injector.disabled_by)
                && !is_native()
        };
        let is_stopped = || {
            pod.containers().any(|container| {
                injector.stopped_by.iter().any(|sign| container.command_line().contains(sign))
            })
        };
        if (is_written || is_injected()) && !is_stopped() {
            let cause = Cause::SidecarStays {
                container: injector.container.clone(),
                fix: if is_written { None } else { injector.fix.clone() },
            };
            let wait = Wait::new(cause, Evidence::Catalog).at(job, pod.template);
            let complete = model.node(job, Step::Ready);
            model.wait(
                complete,
                Vec::new(),
                wait.doubted(Some(if is_written { MAY_BE_STOPPED } else { MAY_BE_NATIVE })),
            );
        }
    }
}

fn has_any(metadata: &Value, signs: &Values) -> bool {
    ["labels", "annotations"].iter().any(|map| {
        catalog::holds(&Values::new(), signs, |key| Some(&metadata[map][key])) == Some(false)
    })
}

/// Whether the mesh's control plane is in view and shows that it does.
fn injects_natively(
    model: &Model<'_>,
    job: ObjectIndex,
    entry: &Entry,
    injector: &Injector,
) -> bool {
    let is_recent = |version: &str| {
        injector.native_since.as_deref().is_some_and(|since| numbers(version) >= numbers(since))
    };
    let view = model.view;
    let mut containers =
        model.known_servers(view.cluster(job)).flat_map(|(_, pod)| pod.containers());
    let by_image = containers
        .find(|container| entry.components.iter().any(|part| part.runs(container.image())))
        .map(|container| {
            match injector.native_env.as_deref().and_then(|name| container.env(name)) {
                Some((_, setting)) => setting != "false",
                None => is_recent(catalog::split_image(container.image()).1),
            }
        });
    by_image.unwrap_or_else(|| {
        let mut versions = entry.charts.iter().flat_map(|chart| view.versions_of(chart));
        versions.any(|version| version.is_none_or(is_recent))
    })
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}
