use serde_json::Value;
use waitknot::{Install, read_objects};

use crate::support::*;

/// The objects as one HelmRelease with this spec.
fn released(spec: &str, objects: &[Value]) -> Vec<String> {
    let members = objects.iter().map(|object| object.clone().in_release("app"));
    check(&members.chain([release("app", spec)]).collect::<Vec<_>>())
}

fn hook(object: Value, event: &str) -> Value {
    object.annotated(&format!("helm.sh/hook: '{event}'"))
}

#[test]
fn only_install_hooks_take_part() {
    let with = |event, spec| {
        released(
            spec,
            &[hook(workload("Job", "migrate", NEEDS_LOGIN), event), object("Secret", "login", "")],
        )
    };
    assert_eq!(with("pre-install", ""), ["error hook-order"]);
    assert_eq!(with("pre-install", "install: {disableWait: true}"), ["error hook-order"]);
    assert_eq!(with("pre-install", "install: {disableHooks: true}"), QUIET);
    for event in ["pre-upgrade", "pre-delete", "test", "post-install"] {
        assert_eq!(with(event, ""), QUIET, "{event}");
    }
}

#[test]
fn hooks_of_one_weight_run_by_name() {
    let with = |job| {
        released(
            "",
            &[
                hook(workload("Job", job, NEEDS_LOGIN), "pre-install"),
                hook(object("Secret", "login", ""), "pre-install"),
            ],
        )
    };
    assert_eq!(with("a-migration"), ["error hook-order"]);
    assert_eq!(with("login"), QUIET);
    assert_eq!(with("migration"), QUIET);
}

#[test]
fn a_deleted_hook_serves_later_hooks_but_not_workloads() {
    let secret = hook(object("Secret", "login", ""), "pre-install")
        .annotated("helm.sh/hook-delete-policy: hook-succeeded");
    assert_eq!(
        released("", &[secret.clone(), workload("Deployment", "web", NEEDS_LOGIN)]),
        ["error hook-order"]
    );
    assert_eq!(
        released("", &[secret, hook(workload("Job", "migrate", NEEDS_LOGIN), "pre-install")]),
        QUIET
    );
}

#[test]
fn where_the_waiters_differ_it_is_a_warning_unless_the_waiter_is_named() {
    let lenient = workload("Deployment", "web", NEEDS_LOGIN)
        .and("spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}");
    let objects = [lenient, hook(object("Secret", "login", ""), "post-install")];
    assert_eq!(released("", &objects), ["warning hook-order"]);
    assert_eq!(released("waitStrategy: {name: poller}", &objects), ["error hook-order"]);
    assert_eq!(released("waitStrategy: {name: legacy}", &objects), QUIET);
}

#[test]
fn a_secret_that_a_job_creates_is_an_inferred_provider() {
    let maker = |event| {
        hook(
            workload(
                "Job",
                "make",
                "containers: [{command: [kubectl, create, secret, generic, login]}]",
            ),
            event,
        )
    };
    assert_eq!(
        released("", &[maker("post-install"), workload("Deployment", "web", NEEDS_LOGIN)]),
        ["warning hook-order"]
    );
    assert_eq!(
        released("", &[maker("pre-install"), workload("Deployment", "web", NEEDS_LOGIN)]),
        QUIET
    );
}

#[test]
fn a_hook_that_needs_the_release_s_database() {
    let with = |container: &str| {
        let job =
            hook(workload("Job", "migrate", &format!("containers: [{container}]")), "pre-install");
        released("", &[job, service("db"), workload("StatefulSet", "db", "")])
    };
    assert_eq!(with("{args: ['until nc -z db 5432; do sleep 1; done']}"), ["error hook-order"]);
    assert_eq!(with("{env: [{name: DB_HOST, value: db}]}"), ["warning hook-order"]);
    assert_eq!(with("{env: [{name: DB_NAME, value: db}]}"), QUIET);
}

#[test]
fn a_crd_serves_its_own_chart_only_from_the_crds_folder() {
    let crd = object(
        "CustomResourceDefinition",
        "/widgets.example.org",
        "spec: {group: example.org, names: {kind: Widget}}",
    );
    let with = |folder: &str, widget: Value| {
        let text = format!(
            "# Source: app/{folder}/crd.yaml\n{crd}\n---\n# Source: app/templates/widget.yaml\n{widget}\n"
        );
        let mut install = Install::default();
        install.extend(read_objects(&text, "rendered.yaml").unwrap());
        verdicts(&install, &settings(""))
    };
    assert_eq!(with("templates", object("Widget", "one", "")), ["error crd-order"]);
    assert_eq!(with("templates/crds", object("Widget", "one", "")), ["error crd-order"]);
    assert_eq!(with("crds", object("Widget", "one", "")), QUIET);
    assert_eq!(with("templates", hook(object("Widget", "one", ""), "post-install")), QUIET);
}

#[test]
fn a_claim_whose_only_consumer_is_a_post_install_hook() {
    let class = object(
        "StorageClass",
        "/zonal",
        "volumeBindingMode: WaitForFirstConsumer\nprovisioner: disks",
    );
    let claim = object("PersistentVolumeClaim", "data", "spec: {storageClassName: zonal}");
    let job = workload(
        "Job",
        "fill",
        "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]",
    );
    assert_eq!(
        released("", &[class.clone(), claim.clone(), hook(job.clone(), "post-install")]),
        ["error unbound-claim"]
    );
    assert_eq!(released("", &[class, claim, job]), QUIET);
}

#[test]
fn another_release_s_hook_that_is_deleted_is_gone_for_this_one_too() {
    let of = |name: &str, object: Value| {
        let labels =
            format!("helm.toolkit.fluxcd.io/name: {name}, helm.toolkit.fluxcd.io/namespace: apps");
        object.and(&format!("metadata: {{labels: {{{labels}}}}}"))
    };
    let with = |policy: &str| {
        let secret = hook(object("Secret", "login", ""), "pre-install")
            .annotated(&format!("helm.sh/hook-delete-policy: {policy}"));
        check(&[
            release("db", ""),
            release("web", ""),
            of("db", secret),
            of("web", workload("Deployment", "web", NEEDS_LOGIN)),
        ])
    };
    assert_eq!(with("hook-succeeded"), ["warning hook-order"]);
    assert_eq!(with("before-hook-creation"), QUIET);
}
