use serde_json::Value;

use crate::support::*;

fn blocked_on(name: &str, host: &str, rest: &str) -> Value {
    workload(
        "Deployment",
        name,
        &format!(
            "initContainers: [{{args: ['until curl http://{host}; do sleep 1; done']}}], {rest}"
        ),
    )
}

#[test]
fn init_containers_that_block_on_each_other_loop_but_mere_addresses_do_not() {
    let naming = |name, host| {
        workload("Deployment", name, &format!("containers: [{{args: ['--peer=http://{host}']}}]"))
    };
    assert_eq!(
        check(&[
            service("a"),
            service("b"),
            blocked_on("a", "b", ""),
            blocked_on("b", "a.apps.svc", "")
        ]),
        ["error wait-cycle"]
    );
    assert_eq!(check(&[service("a"), service("b"), naming("a", "b"), naming("b", "a")]), QUIET);
}

#[test]
fn only_pods_that_use_cluster_dns_trip_over_its_domain() {
    let with = |pod| {
        verdicts(
            &install(&[service("db"), blocked_on("web", "db.apps.svc.cluster.local", pod)]),
            &settings("clusterDomain: corp.local"),
        )
    };
    assert_eq!(with(""), ["error foreign-cluster-domain"]);
    assert_eq!(
        with("hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet"),
        ["error foreign-cluster-domain"]
    );
    assert_eq!(with("hostNetwork: true"), QUIET);
    assert_eq!(
        with("hostAliases: [{ip: 192.0.2.1, hostnames: [db.apps.svc.cluster.local]}]"),
        QUIET
    );
}

#[test]
fn the_domain_of_multi_cluster_services_is_not_foreign() {
    let with = |domain: &str| {
        verdicts(
            &install(&[service("db"), blocked_on("web", &format!("db.apps.svc.{domain}"), "")]),
            &settings("clusterDomain: cluster.local"),
        )
    };
    assert_eq!(with("east.local"), ["error foreign-cluster-domain"]);
    assert_eq!(with("clusterset.local"), QUIET);
}

#[test]
fn a_pod_waits_for_what_it_mounts_and_not_for_what_it_merely_declares() {
    let with = |pod: &str| {
        let web = workload("Deployment", "web", pod).in_layer("first");
        let later = [
            layer("second", "dependsOn: [{name: first}]"),
            object("Secret", "login", "").in_layer("second"),
        ];
        check(&[[layer("first", "wait: true"), web], later].concat())
    };
    let mounted = "containers: [{volumeMounts: [{name: v}]}]";
    assert_eq!(
        with(&format!("volumes: [{{name: v, secret: {{secretName: login}}}}], {mounted}")),
        ["error wait-cycle"]
    );
    assert_eq!(
        with(&format!(
            "volumes: [{{name: v, projected: {{sources: [{{secret: {{name: login}}}}]}}}}], {mounted}"
        )),
        ["error wait-cycle"]
    );
    assert_eq!(
        with("containers: [{env: [{valueFrom: {secretKeyRef: {name: login}}}]}]"),
        ["error wait-cycle"]
    );
    assert_eq!(
        with("containers: [{env: [{valueFrom: {secretKeyRef: {name: login, optional: true}}}]}]"),
        QUIET
    );
    assert_eq!(with("volumes: [{name: v, secret: {secretName: login}}]"), QUIET);
    assert_eq!(with("imagePullSecrets: [{name: login}]"), QUIET);
}

#[test]
fn a_secret_operator_cannot_start_from_its_own_secret() {
    let operator = workload(
        "Deployment",
        "operator",
        "containers: [{image: external-secrets/external-secrets, envFrom: [{secretRef: {name: login}}]}]",
    );
    let with = |spec| check(&[operator.clone(), object("ExternalSecret", "login", spec)]);
    assert_eq!(with(""), ["error wait-cycle"]);
    assert_eq!(with("spec: {target: {name: other}}"), QUIET);
    assert_eq!(with("spec: {target: {creationPolicy: Merge}}"), QUIET);
}

#[test]
fn the_host_network_is_not_enough_to_start_before_the_pod_network() {
    let with = |pod: &str| {
        let setup = workload("Job", "setup", pod).annotated("helm.sh/hook: pre-install");
        check(&[
            setup,
            workload(
                "DaemonSet",
                "agent",
                "hostNetwork: true, tolerations: [{operator: Exists}], containers: [{image: cilium/cilium}]",
            ),
        ])
    };
    assert_eq!(with(""), ["error hook-order"]);
    assert_eq!(with("hostNetwork: true"), ["error hook-order"]);
    assert_eq!(
        with(
            "hostNetwork: true, tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]"
        ),
        QUIET
    );
}

#[test]
fn an_autoscaler_cannot_run_on_the_nodes_that_it_makes() {
    let with = |pod: &str| {
        check(&[
            object("NodePool", "/default", ""),
            workload(
                "Deployment",
                "scaler",
                &format!("containers: [{{image: karpenter/controller}}], {pod}"),
            ),
        ])
    };
    assert_eq!(with("nodeSelector: {karpenter.sh/nodepool: default}"), ["error wait-cycle"]);
    assert_eq!(with("nodeSelector: {kubernetes.io/os: linux}"), QUIET);
}

#[test]
fn a_job_that_exists_cannot_take_another_template() {
    let job = |image: &str| workload("Job", "seed", &format!("containers: [{{image: '{image}'}}]"));
    let stored = job("shop:1").and("status: {succeeded: 1}");
    assert_eq!(check(&[stored.clone(), job("shop:2")]), ["warning stale-job"]);
    assert_eq!(check(&[stored.clone(), job("shop:1")]), QUIET);
    assert_eq!(
        check(&[stored, job("shop:2").annotated("kustomize.toolkit.fluxcd.io/force: enabled")]),
        QUIET
    );
}

#[test]
fn a_failed_job_matters_only_to_what_waits_for_it() {
    let failed =
        workload("Job", "seed", "").and("status: {conditions: [{type: Failed, status: 'True'}]}");
    let waiter = workload(
        "Deployment",
        "web",
        "initContainers: [{command: [kubectl, wait, --for=condition=complete, job/seed]}]",
    );
    assert_eq!(check(&[failed.clone(), waiter]), ["error stale-job"]);
    assert_eq!(check(&[failed]), QUIET);
}

#[test]
fn a_network_agent_cannot_resolve_names_through_the_dns_that_needs_it() {
    let with = |policy: &str, init: &str, env: &str| {
        let containers = format!(
            "initContainers: [{init}], containers: [{{image: cilium/cilium, env: [{env}]}}]"
        );
        let agent = workload(
            "DaemonSet",
            "agent",
            &format!(
                "hostNetwork: true, dnsPolicy: {policy}, tolerations: [{{operator: Exists}}], {containers}"
            ),
        );
        check(&[
            agent,
            workload("Deployment", "kube-system/dns", "containers: [{image: coredns/coredns}]"),
        ])
    };
    let (looks_up, by_name) = (
        "{args: ['until nslookup api.eu.example.org; do :; done']}",
        "{name: KUBERNETES_SERVICE_HOST, value: api.example.org}",
    );
    assert_eq!(with("ClusterFirstWithHostNet", looks_up, ""), ["error wait-cycle"]);
    assert_eq!(with("ClusterFirstWithHostNet", "", by_name), ["error wait-cycle"]);
    assert_eq!(
        with("ClusterFirstWithHostNet", "", "{name: KUBERNETES_SERVICE_HOST, value: 192.0.2.1}"),
        QUIET
    );
    assert_eq!(with("ClusterFirst", looks_up, by_name), QUIET);
}
