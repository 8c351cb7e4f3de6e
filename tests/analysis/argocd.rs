use serde_json::Value;
use waitknot::Installer;

use crate::support::*;

fn synced(objects: &[Value]) -> Vec<String> {
    let mut install = install(objects);
    install.set_installer(Installer::ArgoCd);
    verdicts(&install, &settings(""))
}

fn wave(object: Value, wave: i32) -> Value {
    object.annotated(&format!("argocd.argoproj.io/sync-wave: '{wave}'"))
}

fn application(chart: &str, helm: &str) -> Value {
    let spec = format!(
        "spec: {{source: {{chart: {chart}, helm: {{{helm}}}}}, destination: {{name: far, namespace: apps}}}}"
    );
    object("Application", &format!("argocd/{chart}"), &spec)
}

#[test]
fn its_own_hook_annotation_overrides_helm_s_and_skipped_objects_take_no_part() {
    let with = |annotations| {
        synced(&[
            workload("Job", "migrate", NEEDS_LOGIN).annotated(annotations),
            object("Secret", "login", ""),
        ])
    };
    assert_eq!(with("helm.sh/hook: pre-upgrade"), ["error hook-order"]);
    assert_eq!(with("helm.sh/hook: pre-upgrade, argocd.argoproj.io/hook: Sync"), QUIET);
    assert_eq!(with("argocd.argoproj.io/hook: Skip"), QUIET);
    assert_eq!(with("helm.sh/hook-weight: '-1'"), ["error hook-order"]);
}

#[test]
fn waves_of_applications_wait_only_when_their_health_is_restored() {
    let health = object(
        "ConfigMap",
        "argocd/argocd-cm",
        "data: {resource.customizations.health.argoproj.io_Application: return obj.status.health}",
    );
    let cilium = application("cilium", "parameters: [{name: hubble.relay.enabled, value: 'true'}]");
    let objects = [cilium, wave(application("coredns", ""), 1), health];
    assert_eq!(synced(&objects), ["error hook-order"]);
    assert_eq!(synced(&objects[..2]), QUIET);
}

#[test]
fn a_kind_must_be_known_before_any_wave() {
    let local = application("cert-manager", "values: 'crds: {enabled: true}'")
        .and("spec: {destination: {name: in-cluster}}");
    let issuer = wave(object("Issuer", "ca", ""), 1);
    assert_eq!(synced(&[local.clone(), issuer.clone()]), ["error crd-order"]);
    assert_eq!(
        synced(&[
            local,
            issuer.annotated("argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true")
        ]),
        QUIET
    );
}

#[test]
fn a_replaced_health_check_holds_no_wave() {
    let objects = [
        wave(
            object(
                "StorageClass",
                "/zonal",
                "volumeBindingMode: WaitForFirstConsumer\nprovisioner: disks",
            ),
            -1,
        ),
        wave(object("PersistentVolumeClaim", "data", "spec: {storageClassName: zonal}"), -1),
        workload(
            "StatefulSet",
            "db",
            "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]",
        ),
        object(
            "ConfigMap",
            "argocd/argocd-cm",
            "data: {resource.customizations.health.PersistentVolumeClaim: lua}",
        ),
    ];
    assert_eq!(synced(&objects[..3]), ["error unbound-claim"]);
    assert_eq!(synced(&objects), QUIET);
}

#[test]
fn a_certificate_holds_its_wave_until_its_issuer_is_there() {
    let certificate =
        object("Certificate", "tls", "spec: {secretName: tls, issuerRef: {name: ca}}");
    assert_eq!(
        synced(&[certificate.clone(), wave(object("Issuer", "ca", ""), 1)]),
        ["error hook-order"]
    );
    assert_eq!(synced(&[certificate, object("Issuer", "ca", "")]), QUIET);
}
