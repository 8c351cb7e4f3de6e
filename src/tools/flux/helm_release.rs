//! A HelmRelease: its prerequisites, then Helm.

use std::time::Duration;

use serde_json::{Value, json};
use waitknot_object::{Json, Object, kinds};

use super::{depends_on, prerequisites};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::kubernetes::readiness::{Waiting, until_ready};
use crate::kubernetes::software::release::{self, Chart};
use crate::model::failure::{USUAL_DEADLINE, duration};
use crate::model::{
    Advice, Behaviour, Cause, Certainty, ChartName, DraftEdit, DraftFix, Goal, InstallerKind,
    Model, ObjectIndex, Profile, Purpose, Site, Timing, View, Wait,
};
use crate::report::Harm;
use crate::tools::helm::phases::Hooks;
use crate::tools::helm::waiters::{LEGACY_MAY_PASS, either, legacy};
use crate::tools::helm::{self, phases};

const RETRIED_AS_UPGRADE: &Doubt = &Doubt::new(
    DoubtKind::Runtime,
    "a failed install is retried as an upgrade, and the upgrade does not wait",
);

pub(super) struct HelmRelease;

impl InstallerKind for HelmRelease {
    fn profile(&self) -> &'static Profile {
        &Profile {
            runs_in_cluster: true,
            serves: super::is_served,
            may_be_unread: true,
            is_release: true,
            runs_in_turn: false,
            values_field: Some("spec.values"),
            cluster_field: Some("spec.kubeConfig"),
            sibling: Some(["a later release"; 2]),
            mistaken_for: Some(kinds::KUSTOMIZATION),
            wrapped_by: Some(kinds::KUSTOMIZATION),
            records: Some(super::records::RECORDS),
            renders_offline: false,
            unmodelled: &["postRenderStrategy"],
        }
    }

    fn behaviour(&self, release: &Object) -> Behaviour {
        Behaviour {
            awaits_workloads: !release.flag("spec.install.disableWait"),
            retries: is_retried(release),
            recreates: false,
            restores: release.at("spec.driftDetection.mode") == "enabled",
        }
    }

    fn namespace<'o>(&self, release: &'o Object) -> Option<&'o str> {
        release.text("spec.targetNamespace").or(Some(release.namespace()))
    }

    fn remote_cluster(&self, release: &Object) -> Option<String> {
        super::remote_cluster(release)
    }

    fn chart<'o>(&self, release: &'o Object) -> Option<ChartName<'o>> {
        Some(ChartName {
            name: release.text("spec.chart.spec.chart")?,
            version: release.text("spec.chart.spec.version"),
        })
    }

    fn takes_part(&self, member: &Object, release: &Object) -> bool {
        // Of what is in crds/, helm-controller applies only the CRDs.
        let is_dropped = phases::chart_folder(member) == Some("crds") && !member.is(kinds::CRD);
        !is_dropped && phases::takes_part(member, release, hooks(release))
    }

    fn labels(&self, member: &Object, release: &Object) -> Vec<(String, String)> {
        super::owner_labels(release).into_iter().chain(helm::managed_by_label(member)).collect()
    }

    fn deletion_turn(&self, member: &Object, _: &Object) -> Option<i64> {
        helm::deletion_turn(member)
    }

    fn timing(&self, release: &Object) -> Option<Timing> {
        let chosen =
            duration(release.at("spec.install.timeout")).or(duration(release.at("spec.timeout")));
        let retries =
            release.int("spec.install.remediation.retries").filter(|_| !retries_in_place(release));
        let attempts = retries
            .map_or(Ok(u32::from(is_retried(release))), u32::try_from)
            .unwrap_or(1)
            .saturating_add(1);
        let pause =
            duration(release.at("spec.install.strategy.retryInterval")).unwrap_or(USUAL_DEADLINE);
        Some(Timing {
            timeout: chosen.unwrap_or(USUAL_DEADLINE),
            is_chosen: chosen.is_some(),
            attempts,
            pause: if retries_in_place(release) { pause } else { Duration::ZERO },
            recheck: super::DEPENDENCY_RECHECK,
        })
    }

    fn advise(&self, model: &Model<'_>, release: ObjectIndex, goal: Goal<'_>) -> Advice {
        const RETRIES: &str = "spec.install.remediation.retries";
        match goal {
            Goal::Retry => {
                let description = format!("set {RETRIES} to 3 on {}", model.view[release].name());
                let price = "a failed install is uninstalled and tried again, so a real failure shows later";
                [DraftFix::new(description, [DraftEdit::set(release, RETRIES, json!(3))])
                    .costs(Harm::Slight, price)]
                .into()
            }
            Goal::Follow(other) => depends_on::follow(model, release, other).into(),
            Goal::CreateBefore(..)
            | Goal::CreateAfter(..)
            | Goal::CreateWithConsumer(..)
            | Goal::DeferKinds { .. }
            | Goal::Outlast(..)
            | Goal::ReplaceJob(_) => helm::advice::for_goal(model, release, goal),
        }
    }
}

pub(super) fn add(model: &mut Model<'_>, release: ObjectIndex) {
    let view = model.view;
    let object = &view[release];
    let source_field = if object.at("spec.chartRef").is_null() {
        "spec.chart.spec.sourceRef"
    } else {
        "spec.chartRef"
    };
    let started = prerequisites::start(model, release, source_field);
    prerequisites::needs_inputs(model, started, release, "spec.valuesFrom");

    let waiting = waiting(object);
    let run = phases::add_phases(model, release, started, waiting, hooks(object));
    let cluster = view.target(release);
    let created = if object.flag("spec.install.createNamespace") {
        object.text("spec.targetNamespace")
    } else {
        None
    };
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
        if let Some(namespace) = object.text(field).filter(|&namespace| Some(namespace) != created)
        {
            let wait = Wait::structural(Cause::Needs(Purpose::Begin)).at(release, field);
            model.need(waiter, cluster, Need::object(kinds::NAMESPACE, "", namespace), wait);
        }
    }

    let values_from = object.items("spec.valuesFrom");
    let (name, version) = chart_of(view, release);
    // With no name for the chart itself, Helm's default name for the release is the best there is.
    let release_name = object.text("spec.releaseName").or(name.is_none().then_some(object.name()));
    // Reading values unpacks them.
    let is_known = name.iter().chain(&release_name).any(|name| model.catalog.chart(name).is_some())
        || name.is_some_and(|name| model.catalog.learned(name).is_some());
    let default_name = match object.text("spec.targetNamespace") {
        Some(target) => format!("{target}-{}", object.name()),
        None => object.name().to_owned(),
    };
    let has_patches = object
        .items("spec.postRenderers")
        .iter()
        .any(|one| !one.items("kustomize.patches").is_empty());
    let chart = Chart {
        name,
        version,
        release_name,
        installed_as: object.text("spec.releaseName").unwrap_or(&default_name),
        is_patched: has_patches,
        values: if is_known { object.at("spec.values") } else { &Value::Null },
        values_field: "spec.values".into(),
        has_unseen_values: values_from.iter().any(|source| source.text("targetPath").is_none())
            || !object.items("spec.chart.spec.valuesFiles").is_empty(),
        overridden: values_from.iter().filter_map(|source| source.text("targetPath")).collect(),
        skips_crds: object.at("spec.install.crds") == "Skip"
            || object.flag("spec.install.skipCRDs"),
    };
    release::add(model, release, &chart, run, waiting);
}

fn waiting(release: &Object) -> Option<Waiting> {
    if release.flag("spec.install.disableWait") {
        return None;
    }
    let strategy = release.text("spec.waitStrategy.name");
    let recovers = retries_in_place(release) && release.flag("spec.upgrade.disableWait");
    Some(Waiting {
        check: match strategy {
            Some("poller") => super::kstatus,
            Some("legacy") => |_, object, _| legacy(object),
            _ => |model, object, release| {
                either(legacy(object), super::kstatus(model, object, release))
            },
        },
        jobs: until_ready(!release.flag("spec.install.disableWaitForJobs")),
        lenience: (strategy == Some("legacy")).then_some(LEGACY_MAY_PASS),
        doubt: recovers.then_some(RETRIED_AS_UPGRADE),
        cut: Some(disable_wait),
    })
}

fn disable_wait(site: &Site<'_>) -> Option<Vec<DraftFix>> {
    let price = format!(
        "it hides real failures: {} is ready whether or not its pods are",
        site.model.view[site.waiter].name()
    );
    let install = site.set(site.waiter, "spec.install.disableWait", json!(true));
    // A release that has been installed is upgraded from then on, and installed again only on a rebuild.
    let fix = match helm::was_deployed(&site.model.view[site.waiter]) {
        true => site.set(site.waiter, "spec.upgrade.disableWait", json!(true)).and(install),
        false => install,
    };
    Some(vec![fix.costs(Harm::Hazards, price)])
}

fn retries_in_place(release: &Object) -> bool {
    release.at("spec.install.strategy.name") == "RetryOnFailure"
}

/// Whether Flux tries again after a failed install.
fn is_retried(release: &Object) -> bool {
    let retries = release.at("spec.install.remediation.retries");
    retries_in_place(release) || !(retries.is_null() || retries == 0)
}

fn hooks(release: &Object) -> Hooks {
    let ignores_failures = [
        release.at("spec.install.remediation.ignoreTestFailures"),
        release.at("spec.test.ignoreFailures"),
    ];
    Hooks {
        are_disabled: release.flag("spec.install.disableHooks"),
        awaits_tests: release.flag("spec.test.enable")
            && release.items("spec.test.filters").is_empty()
            && ignores_failures.iter().find_map(|ignores| ignores.as_bool()) != Some(true),
        retries_as_upgrade: retries_in_place(release),
    }
}

/// The name and the version of its chart, as far as its object and its source show them.
fn chart_of(view: &View, release: ObjectIndex) -> (Option<&str>, Option<&str>) {
    let source =
        prerequisites::sources(view, release, "spec.chartRef").first().map(|&source| &view[source]);
    let (path, version) = match source {
        Some(source) if source.is(kinds::HELM_CHART) => {
            (source.text("spec.chart"), source.text("spec.version"))
        }
        Some(source) => (
            source.text("spec.url"),
            source.text("spec.ref.semver").or(source.text("spec.ref.tag")),
        ),
        None => (
            view[release].text("spec.chart.spec.chart"),
            view[release].text("spec.chart.spec.version"),
        ),
    };
    (path.and_then(|path| path.trim_end_matches('/').rsplit('/').next()), version)
}
