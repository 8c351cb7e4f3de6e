use serde_json::Value;

use crate::support::*;

fn exempting(namespaces: &str) -> String {
    format!(
        "namespaceSelector: {{matchExpressions: [{{key: kubernetes.io/metadata.name, operator: NotIn, values: [{namespaces}]}}]}}"
    )
}

#[test]
fn webhooks_that_each_exempt_themselves_can_lock_each_other_out() {
    let with = |second| {
        check(
            &[
                webhook("one", "pods", &exempting("one")),
                webhook("two", "pods", &exempting(second)),
            ]
            .concat(),
        )
    };
    assert_eq!(with("two"), ["warning webhook-lockout"]);
    assert_eq!(with("one, two"), QUIET);
}

#[test]
fn the_fix_for_a_lockout_is_the_exact_selector() {
    let fix = first(&webhook("guard", "pods/binding", "")).fixes.remove(0);
    assert!(fix.verified);
    assert!(
        fix.description.contains(
            r#"{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["guard"]}"#
        ),
        "{fix:?}"
    );
}

#[test]
fn what_cannot_be_evaluated_is_no_finding() {
    let with = |expression: &str| {
        check(&webhook(
            "guard",
            "pods",
            &format!("matchConditions: [{{name: c, expression: \"{expression}\"}}]"),
        ))
    };
    for called in [
        "request.namespace != 'kube-system'",
        "!('system:nodes' in request.userInfo.groups)",
        "object.metadata.labels.app == 'guard'",
    ] {
        assert_eq!(with(called), ["warning webhook-lockout"], "{called}");
    }
    for not_or_unknown in [
        "request.namespace != 'guard'",
        "authorizer.group('').allowed()",
        "!has(object.spec.restartPolicy)",
        "((",
        "1 / 0 == 1",
    ] {
        assert_eq!(with(not_or_unknown), QUIET, "{not_or_unknown}");
    }
    assert_eq!(with(&"(".repeat(900)), QUIET);

    let by_label = webhook(
        "guard",
        "pods",
        "namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}",
    );
    assert_eq!(check(&by_label), QUIET);
    assert_eq!(
        check(&[&by_label[..], &[object("Namespace", "/guard", "")]].concat()),
        ["warning webhook-lockout"]
    );
}

#[test]
fn a_backend_s_lease_counts_only_if_it_elects_a_leader() {
    let in_its_namespace = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: guard}}";
    let with = |flag: &str| {
        let [mut configuration, service, _] = webhook("guard", "leases", in_its_namespace);
        configuration["webhooks"][0]["rules"][0]["operations"][0] = "*".into();
        check(&[
            configuration,
            service,
            workload("Deployment", "guard/guard", &format!("containers: [{{args: ['{flag}']}}]")),
        ])
    };
    assert_eq!(with("--leader-elect"), ["warning webhook-lockout"]);
    assert_eq!(with("--leader-elect=false"), QUIET);
}

#[test]
fn a_backend_is_gone_only_where_every_service_is_in_view() {
    let api = object(
        "APIService",
        "/v1.metrics",
        "spec: {service: {name: metrics, namespace: apps}}\nmetadata: {resourceVersion: '1'}",
    );
    let mut orphaned = install(std::slice::from_ref(&api));
    assert_eq!(verdicts(&orphaned, &settings("")), QUIET);
    orphaned.set_listed("", "Service");
    assert_eq!(verdicts(&orphaned, &settings("")), ["error orphaned-dependent"]);
    orphaned.extend(install(&[service("metrics")]).objects().iter().cloned());
    assert_eq!(verdicts(&orphaned, &settings("")), QUIET);
    ["Deployment", "StatefulSet", "DaemonSet"]
        .iter()
        .for_each(|kind| orphaned.set_listed("apps", kind));
    assert_eq!(verdicts(&orphaned, &settings("")), ["warning orphaned-dependent"]);
    orphaned.extend(install(&[workload("Deployment", "metrics", "")]).objects().iter().cloned());
    assert_eq!(verdicts(&orphaned, &settings("")), QUIET);
}

#[test]
fn a_finalizer_outlives_its_controller() {
    let going = release("app", "")
        .and("metadata: {resourceVersion: '1', deletionTimestamp: now, finalizers: [finalizers.fluxcd.io]}");
    let with = |image: &str| {
        let mut install = install(&[
            going.clone(),
            workload("Deployment", "controller", &format!("containers: [{{image: {image}}}]")),
        ]);
        install.set_listed("apps", "Deployment");
        verdicts(&install, &settings(""))
    };
    assert_eq!(with("nginx"), ["warning orphaned-dependent"]);
    assert_eq!(with("fluxcd/helm-controller"), QUIET);
}

#[test]
fn a_host_port_needs_a_spare_node() {
    let node = |name: &str| object("Node", &format!("/{name}"), "");
    let with = |others: &[Value]| {
        check(
            &[
                &[
                    node("one"),
                    workload("Deployment", "edge", "containers: [{ports: [{hostPort: 80}]}]"),
                ],
                others,
            ]
            .concat(),
        )
    };
    assert_eq!(with(&[]), ["warning rollout-standoff"]);
    assert_eq!(
        with(&[node("two").and("spec: {taints: [{key: gpu, effect: NoSchedule}]}")]),
        ["warning rollout-standoff"]
    );
    assert_eq!(with(&[node("two")]), QUIET);
    assert_eq!(
        with(&[workload("Deployment", "scaler", "containers: [{image: cluster-autoscaler}]")]),
        QUIET
    );
}

#[test]
fn a_budget_that_blocks_on_purpose_or_only_at_idle_is_no_warning() {
    let budget = |limit: &str| {
        object(
            "PodDisruptionBudget",
            "web",
            &format!("spec: {{selector: {{matchLabels: {{app: web}}}}, {limit}}}"),
        )
    };
    let web = workload("Deployment", "web", "");
    let scaler = object(
        "HorizontalPodAutoscaler",
        "web",
        "spec: {scaleTargetRef: {name: web}, maxReplicas: 5}",
    );
    assert_eq!(check(&[budget("maxUnavailable: 0")]), ["warning drain-block"]);
    assert_eq!(
        check(&[budget("minAvailable: 100%"), web.clone(), scaler.clone()]),
        ["warning drain-block"]
    );
    assert_eq!(check(&[budget("maxUnavailable: 1%"), web.clone()]), QUIET);
    assert_eq!(check(&[budget("minAvailable: 1"), web.clone(), scaler]), QUIET);
    assert_eq!(
        check(&[
            budget("minAvailable: 1").and("metadata: {ownerReferences: [{kind: Database}]}"),
            web
        ]),
        QUIET
    );
}

#[test]
fn a_control_plane_that_injects_native_sidecars_holds_no_job() {
    let with = |container: &str| {
        let job = workload("Job", "seed", "").annotated("helm.sh/hook: post-install");
        let namespace =
            object("Namespace", "/apps", "metadata: {labels: {istio-injection: enabled}}");
        check(&[
            job,
            namespace,
            workload("Deployment", "mesh/istiod", &format!("containers: [{{{container}}}]")),
        ])
    };
    assert_eq!(with("image: 'istio/pilot:1.26.3'"), ["warning sidecar-job"]);
    assert_eq!(with("image: 'istio/pilot:1.27.0'"), QUIET);
    assert_eq!(
        with("image: 'istio/pilot:1.26.3', env: [{name: ENABLE_NATIVE_SIDECARS, value: 'true'}]"),
        QUIET
    );
}
