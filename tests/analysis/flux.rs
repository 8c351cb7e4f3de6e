use waitknot::analyse;

use crate::support::*;

#[test]
fn a_ready_expression_replaces_the_ready_test() {
    let with = |entry: &str| {
        check(&[
            release("a", "dependsOn: [{name: b}]"),
            release("b", &format!("dependsOn: [{{name: a, {entry}}}]")),
        ])
    };
    assert_eq!(with(""), ["error wait-cycle"]);
    assert_eq!(
        with(r#"readyExpr: "dep.status.conditions.exists(c, c.type == 'Ready')""#),
        ["warning wait-cycle"]
    );
    assert_eq!(with("readyExpr: dep.metadata.generation > 0"), QUIET);
}

#[test]
fn a_kustomization_cannot_supply_its_own_variables_unless_it_was_bootstrapped() {
    let own = |optional| {
        layer(
            "apps",
            &format!(
                "postBuild: {{substituteFrom: [{{kind: ConfigMap, name: vars, optional: {optional}}}]}}"
            ),
        )
    };
    let vars = object("ConfigMap", "vars", "").in_layer("apps");
    assert_eq!(check(&[own(false), vars.clone()]), ["error wait-cycle"]);
    assert_eq!(check(&[own(true), vars.clone()]), QUIET);
    assert_eq!(check(&[own(false).in_layer("apps"), vars]), QUIET);
}

#[test]
fn a_source_is_a_milestone_but_an_entry_point_brings_its_own() {
    let user = layer("apps", "sourceRef: {kind: GitRepository, name: git}");
    let source = object("GitRepository", "git", "").in_layer("apps");
    assert_eq!(
        check(&[layer("root", ""), user.clone().in_layer("root"), source.clone()]),
        ["error wait-cycle"]
    );
    assert_eq!(check(&[user, source]), QUIET);
}

#[test]
fn a_namespace_that_a_release_creates_comes_too_late_for_its_neighbours() {
    let creator =
        release("db", "targetNamespace: data, install: {createNamespace: true}").in_layer("apps");
    let secret = object("Secret", "data/login", "").in_layer("apps");
    let objects =
        [layer("apps", ""), creator, secret, object("Namespace", "/data", "").in_layer("apps")];
    assert_eq!(check(&objects[..3]), ["error wait-cycle"]);
    assert_eq!(check(&objects), QUIET);
}

#[test]
fn values_that_are_not_in_view_never_cause_a_finding() {
    let with = |cilium: &str| {
        check(&[remote("cilium", cilium), remote("coredns", "dependsOn: [{name: cilium}]")])
    };
    let more = "valuesFrom: [{kind: ConfigMap, name: more}]";
    assert_eq!(
        with(&format!("values: {{hubble: {{enabled: true, relay: {{enabled: true}}}}}}, {more}")),
        ["error wait-cycle"]
    );
    assert_eq!(with(&format!("{RELAY}, {more}")), ["warning wait-cycle"]);
    assert_eq!(with(more), QUIET);
    assert_eq!(
        with(&format!(
            "{RELAY}, valuesFrom: [{{kind: ConfigMap, name: more, targetPath: hubble.relay.enabled}}]"
        )),
        QUIET
    );
    assert_eq!(with("values: {hubble: {relay: {enabled: '${RELAY}'}}}"), QUIET);
    assert_eq!(with(&format!("{RELAY}, waitStrategy: {{name: legacy}}")), ["warning wait-cycle"]);
}

#[test]
fn a_chart_is_known_by_its_source_url() {
    let cilium = release(
        "network",
        &format!(
            "{RELAY}, chartRef: {{kind: OCIRepository, name: chart}}, kubeConfig: {{secretRef: {{name: far}}}}"
        ),
    );
    let with = |url: &str| {
        let source = object(
            "OCIRepository",
            "chart",
            &format!("spec: {{url: 'oci://example.org/charts/{url}'}}"),
        );
        check(&[source, cilium.clone(), remote("coredns", "dependsOn: [{name: network}]")])
    };
    assert_eq!(with("cilium"), ["error wait-cycle"]);
    assert_eq!(with("cilium-policies"), QUIET);
}

#[test]
fn a_deployed_revision_provides_whatever_ready_says_now() {
    let dns = remote("coredns", "dependsOn: [{name: cilium}]");
    let with = |status: &str| {
        check(&[
            remote("cilium", RELAY),
            dns.clone().and(&format!("status: {{history: [{{status: {status}}}]}}")),
        ])
    };
    assert_eq!(with("failed"), ["error wait-cycle"]);
    assert_eq!(with("deployed"), ["warning wait-cycle"]);
}

#[test]
fn annotations_and_settings_extend_the_catalog() {
    let (agent, names) = (remote("agent", ""), remote("names", "dependsOn: [{name: agent}]"));
    let annotated = [
        agent.clone().annotated("waitknot.dev/needs: dns"),
        names.clone().annotated("waitknot.dev/provides: dns"),
    ];
    let plain = install(&[agent, names]);
    let catalog = "catalog:
      - {name: Agent, charts: [agent], components: [{name: agent, needs: [dns]}]}
      - {name: Names, charts: [names], components: [{name: names, provides: [dns]}]}";
    assert_eq!(verdicts(&plain, &settings("")), QUIET);
    assert_eq!(verdicts(&plain, &settings(catalog)), ["error wait-cycle"]);
    assert_eq!(check(&annotated), ["error wait-cycle"]);
    assert_eq!(verdicts(&install(&annotated), &settings("provided: [dns]")), QUIET);
    assert_eq!(
        verdicts(&install(&annotated), &settings("rules: {wait-cycle: warning}")),
        ["warning wait-cycle"]
    );
    assert_eq!(verdicts(&install(&annotated), &settings("rules: {wait-cycle: off}")), QUIET);
}

#[test]
fn a_missing_dependency_is_proven_only_in_a_whole_repository() {
    let mut whole = install(&[release("api", "dependsOn: [{name: db}]"), release("data/db", "")]);
    assert_eq!(verdicts(&whole, &settings("")), ["warning missing-dependency"]);
    whole.set_complete();
    assert_eq!(verdicts(&whole, &settings("")), ["error missing-dependency"]);
    assert_eq!(
        analyse(&whole, &settings("")).findings[0].fixes[0].description,
        "have api depend on HelmRelease data/db instead"
    );
    assert_eq!(check(&[release("api", "dependsOn: [{name: '${DB}'}]")]), QUIET);
    assert_eq!(check(&[release("api", "dependsOn: [{name: db}]"), release("/db", "")]), QUIET);
}

#[test]
fn a_race_needs_both_orders_to_be_possible() {
    let with = |owner: &str, victim: &str| {
        let guard = webhook("guard", "configmaps", "").map(|object| object.in_release("guard"));
        let others = [
            release("guard", owner),
            release("app", victim),
            object("ConfigMap", "settings", "").in_release("app"),
        ];
        check(&[guard, others].concat())
    };
    assert_eq!(with("", ""), ["warning webhook-race"]);
    assert_eq!(
        with("install: {disableWait: true}", "dependsOn: [{name: guard}]"),
        ["warning webhook-race"]
    );
    assert_eq!(with("", "dependsOn: [{name: guard}]"), QUIET);
    assert_eq!(with("dependsOn: [{name: app}]", ""), QUIET);
    assert_eq!(with("", "install: {strategy: {name: RetryOnFailure}}"), QUIET);
}

#[test]
fn a_failure_is_reported_once_at_its_root() {
    let waiting =
        "status: {conditions: [{type: Ready, status: 'False', reason: DependencyNotReady}]}";
    let stalled =
        "status: {conditions: [{type: Stalled, status: 'True', reason: RetriesExceeded}]}";
    let behind = |name, on| release(name, &format!("dependsOn: [{{name: {on}}}]")).and(waiting);
    let objects = [release("db", "").and(stalled), behind("api", "db"), behind("web", "api")];
    assert_eq!(check(&objects), ["error failed-root"]);
    assert_eq!(first(&objects).held_up, 2);
    assert_eq!(
        check(&[release("db", "suspend: true"), behind("api", "db")]),
        ["warning failed-root"]
    );
    assert_eq!(check(&[release("db", "suspend: true").and(READY), behind("api", "db")]), QUIET);
    // Cutting the loop does not make Flux try a stalled release again.
    assert_eq!(
        check(&[
            remote("cilium", RELAY).and(stalled),
            remote("coredns", "dependsOn: [{name: cilium}]")
        ]),
        ["error failed-root", "error wait-cycle"]
    );
}

#[test]
fn a_chart_that_was_installed_beforehand_is_past_its_races_and_has_its_crds() {
    let chart = |name: &str| release(name, &format!("chart: {{spec: {{chart: {name}}}}}"));
    let renamed = chart("external-secrets").and("metadata: {name: secrets}");
    let beside = [
        renamed.in_layer("apps"),
        object("ExternalSecret", "login", "").in_layer("apps"),
        layer("apps", ""),
    ];
    let mut install = install(
        &[&beside[..], &[chart("aws-load-balancer-controller"), chart("external-dns")]].concat(),
    );
    assert_eq!(verdicts(&install, &settings("")), ["error crd-order", "warning webhook-race"]);
    install.add_preinstalled_chart("secrets");
    install.add_preinstalled_chart("aws-load-balancer-controller");
    assert_eq!(verdicts(&install, &settings("")), QUIET);
}

#[test]
fn a_release_stands_for_a_backend_that_is_not_in_view() {
    let [configuration, ..] = webhook("guard", "services", "");
    let with = |victim: &str| {
        let neighbour =
            release("dns", &format!("chart: {{spec: {{chart: external-dns}}}}, {victim}"));
        check(&[release("guard", ""), configuration.clone().in_release("guard"), neighbour])
    };
    assert_eq!(with(""), ["warning webhook-race"]);
    assert_eq!(with("dependsOn: [{name: guard}]"), QUIET);
}

#[test]
fn a_release_that_waits_for_a_dependency_is_a_root_only_long_after_that_is_ready() {
    let status = |state: &str, reason: &str, minute: u8| {
        let time = format!("lastTransitionTime: '1970-01-01T00:{minute:02}:00Z'");
        format!(
            "status: {{conditions: [{{type: Ready, status: '{state}', reason: {reason}, {time}}}]}}"
        )
    };
    let at_minute = |now: u64, of_db: String| {
        let api = release("api", "dependsOn: [{name: db}]").and(&status(
            "False",
            "DependencyNotReady",
            0,
        ));
        let mut install = install(&[release("db", "timeout: 30m").and(&of_db), api]);
        install.set_time(now * 60);
        verdicts(&install, &settings("{}"))
    };
    assert_eq!(at_minute(20, status("Unknown", "Progressing", 0)), QUIET);
    assert_eq!(at_minute(20, status("True", "InstallSucceeded", 20)), QUIET);
    assert_eq!(at_minute(40, status("True", "InstallSucceeded", 20)), ["warning failed-root"]);
}
