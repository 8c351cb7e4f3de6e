//! Which fixes are offered, in which order, and which are verified.

use serde_json::{Value, json};
use waitknot::fix::{self, Plan, Resolution};
use waitknot::{Finding, Install, Settings, analyse, read_objects};

use crate::support::*;

fn verified(finding: &Finding) -> Vec<&str> {
    finding.fixes.iter().filter(|fix| fix.verified).map(|fix| fix.description.as_str()).collect()
}

fn after(name: &str, others: &[&str]) -> Value {
    let entries: Vec<String> = others.iter().map(|other| format!("{{name: {other}}}")).collect();
    release(name, &format!("dependsOn: [{}]", entries.join(", ")))
}

fn edits(finding: &Finding) -> Value {
    json!(finding.fixes[0].edits)
}

/// A release whose ConfigMap the webhook of `guard` must admit.
fn guarded(owner: &str, app: &str) -> Vec<Value> {
    let guard = webhook("guard", "configmaps", "").map(|object| object.in_release("guard"));
    [
        guard,
        [
            release("guard", owner),
            release("app", app),
            object("ConfigMap", "settings", "").in_release("app"),
        ],
    ]
    .concat()
}

fn read(text: &str) -> Install {
    let mut install = Install::default();
    install.extend(read_objects(text, "in.yaml").unwrap());
    install.set_complete();
    install
}

/// The plan for all findings of a file of these objects, and the findings of the file that it makes.
fn mended(objects: &[Value]) -> (Plan, Vec<String>) {
    let text: String = objects.iter().map(|object| format!("---\n{object:#}\n")).collect();
    let (install, settings) = (read(&text), Settings::default());
    let plan =
        fix::plan(&[(&install, analyse(&install, &settings).findings)], &settings, &|_: &str| {
            Ok(text.clone())
        });
    let left =
        verdicts(&read(plan.rewrites.first().map_or(&text, |rewrite| &rewrite.new)), &settings);
    (plan, left)
}

#[test]
fn dropping_the_dependency_of_dns_comes_before_hiding_failures() {
    let finding =
        first(&[remote("cilium", RELAY), remote("coredns", "dependsOn: [{name: cilium}]")]);
    let [drop, _, disable] = &finding.fixes[..] else { panic!("{finding:#?}") };
    assert_eq!(drop.description, "remove cilium from the dependsOn of coredns");
    assert!(drop.verified && !drop.advice && drop.price.is_some());
    assert!(
        disable.description.contains("disableWait")
            && disable.price.as_ref().unwrap().contains("hides real failures")
    );
    let coredns = json!({"kind": "HelmRelease", "namespace": "apps", "name": "coredns"});
    assert_eq!(
        edits(&finding),
        json!([{"action": "remove", "object": coredns, "field": "spec.dependsOn[0]"}])
    );
}

#[test]
fn a_fix_that_makes_a_second_deadlock_is_not_offered() {
    // Turning the dependency round would have Cilium wait for DNS pods that have no network.
    let objects = [remote("cilium", RELAY), remote("coredns", "dependsOn: [{name: cilium}]")];
    assert!(
        !first(&objects).fixes.iter().any(|fix| fix.description.starts_with("move the dependency"))
    );
    assert_eq!(
        check(&[remote("cilium", "dependsOn: [{name: coredns}]"), remote("coredns", "")]),
        ["error wait-cycle"]
    );

    // The namesake that was probably meant depends on this release.
    let slip = |db: &str| first(&[after("api", &["db"]), release("data/db", db)]);
    let (retarget, remove) =
        ("have api depend on HelmRelease data/db instead", "remove db from the dependsOn of api");
    assert_eq!(verified(&slip("")), [retarget, remove]);
    assert_eq!(slip("dependsOn: [{name: api, namespace: apps}]").fixes.len(), 1);
    assert_eq!(verified(&slip("dependsOn: [{name: api, namespace: apps}]")), [remove]);
}

#[test]
fn a_race_is_ended_by_retries_or_by_order() {
    let finding = first(&guarded("", ""));
    assert_eq!(
        verified(&finding),
        ["set spec.install.remediation.retries to 3 on app", "add guard to the dependsOn of app"]
    );
    assert_eq!(edits(&finding)[0]["value"], 3);
}

#[test]
fn a_fix_that_opens_a_race_is_not_verified_but_moving_the_dependency_is() {
    let mut objects = guarded("", "dependsOn: [{name: db}]");
    objects.push(after("db", &["app", "guard"]));
    let finding = first(&objects);
    let moved =
        "remove db from the dependsOn of app, and add guard, which it waited for through db";
    assert_eq!(verified(&finding), [moved, "remove app from the dependsOn of db"]);
    assert_eq!(edits(&finding)[0]["value"], json!({"name": "guard"}));
    assert_eq!(mended(&objects).1, QUIET);
}

#[test]
fn a_dependency_that_points_the_wrong_way_is_turned_round() {
    let needy = remote("app", "").annotated("waitknot.dev/needs: dns");
    let finding = first(&[
        needy,
        remote("names", "dependsOn: [{name: app}]").annotated("waitknot.dev/provides: dns"),
    ]);
    assert_eq!(
        verified(&finding)[1],
        "move the dependency: have app depend on names, and not names on app"
    );
}

#[test]
fn a_tangle_takes_several_cuts_in_one_fix() {
    let objects = [after("a", &["b", "c"]), after("b", &["a", "c"]), after("c", &["a", "b"])];
    let fix = first(&objects).fixes.remove(0);
    assert!(fix.verified && fix.edits.len() >= 3 && fix.description.contains("; and "), "{fix:#?}");
    assert_eq!(mended(&objects).1, QUIET);
}

#[test]
fn what_cannot_be_verified_is_advice_and_says_why() {
    let names: Vec<String> = (0..8).map(|number| format!("r{number}")).collect();
    let others = |name: &String| {
        names.iter().filter(|other| *other != name).map(String::as_str).collect::<Vec<_>>()
    };
    let tangle = first(&names.iter().map(|name| after(name, &others(name))).collect::<Vec<_>>());
    assert!(!tangle.fixes.is_empty());
    for fix in tangle.fixes {
        assert!(
            fix.advice && !fix.verified && fix.unverified.as_deref() == Some("the finding remains"),
            "{fix:#?}"
        );
    }
    let stalled =
        release("db", "").and("status: {conditions: [{type: Stalled, status: 'True', reason: X}]}");
    let look = first(&[stalled]).fixes.remove(0);
    assert!(look.advice && !look.verified && look.edits.is_empty());
}

#[test]
fn a_hook_keeps_its_other_events_and_a_sync_its_other_options() {
    let job = workload("Job", "migrate", NEEDS_LOGIN).annotated("helm.sh/hook: pre-install");
    let secret =
        object("Secret", "login", "").annotated("helm.sh/hook: 'post-install,pre-upgrade'");
    let values = |finding: &Finding| {
        edits(finding)
            .as_array()
            .unwrap()
            .iter()
            .map(|edit| edit["value"].clone())
            .collect::<Value>()
    };
    assert_eq!(values(&first(&[job, secret])), json!(["pre-install,pre-upgrade", "-1"]));

    let job =
        workload("Job", "migrate", NEEDS_LOGIN).annotated("argocd.argoproj.io/sync-wave: '-2'");
    assert_eq!(values(&first(&[job, object("Secret", "login", "")])), json!(["-2"]));

    let chart = "source: {chart: cert-manager, helm: {valuesObject: {crds: {enabled: true}}}}";
    let operator = object("Application", "issuer", &format!("spec: {{{chart}}}"))
        .annotated("argocd.argoproj.io/sync-wave: '-1'");
    let issuer =
        object("Issuer", "ca", "").annotated("argocd.argoproj.io/sync-options: Prune=false");
    assert_eq!(
        values(&first(&[operator, issuer])),
        json!(["Prune=false,SkipDryRunOnMissingResource=true"])
    );
}

#[test]
fn several_findings_of_one_object_are_fixed_one_after_another() {
    let objects = [after("api", &["gone", "db", "lost", "api", "astray"]), release("db", "")];
    assert!(
        analyse(&install(&objects), &Settings::default())
            .findings
            .iter()
            .all(|finding| finding.fixes[0].verified)
    );
    let (plan, left) = mended(&objects);
    assert!(plan.outcomes.len() == 4 && left.is_empty(), "{plan:#?}");
    assert_eq!(
        read(&plan.rewrites[0].new).objects()[0].json()["spec"]["dependsOn"],
        json!([{"name": "db"}])
    );
}

#[test]
fn two_fixes_that_would_close_a_loop_together_are_not_both_made() {
    let (plan, left) = mended(&[after("east/a", &["b"]), after("west/b", &["a"])]);
    let made = |at: usize| match &plan.outcomes[at].resolution {
        Resolution::Fixed(fix) => fix.description.as_str(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        [made(0), made(1)],
        ["have a depend on HelmRelease west/b instead", "remove a from the dependsOn of b"]
    );
    assert_eq!(left, QUIET);
}

#[test]
fn verification_stops_says_so_and_leaves_the_rest_to_one_joint_try() {
    let mut objects: Vec<Value> =
        (0..120).map(|number| format!("r{number}")).map(|name| after(&name, &[&name])).collect();
    objects.extend((0..2_400).map(|number| object("ConfigMap", &format!("c{number}"), "")));
    let report = analyse(&install(&objects), &Settings::default());
    let (tried, untried): (Vec<_>, Vec<_>) =
        report.findings.iter().map(|one| &one.fixes[0]).partition(|fix| fix.verified);
    assert!(!tried.is_empty() && !untried.is_empty());
    assert!(
        untried.iter().all(|fix| !fix.advice
            && fix.unverified.as_ref().is_some_and(|why| why.contains("too large")))
    );
    assert!(
        report
            .gaps
            .iter()
            .any(|gap| gap.message.contains(&format!("{} of the findings", untried.len())))
    );

    let text: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    let (install, settings) = (read(&text), Settings::default());
    let plan =
        fix::plan(&[(&install, analyse(&install, &settings).findings)], &settings, &|_: &str| {
            Ok(text.clone())
        });
    assert!(!plan.rewrites[0].new.contains("dependsOn"));
}

#[test]
fn a_command_keeps_names_as_text_and_guards_its_index() {
    let commands = |name: &str| {
        let mut looped = release("x", "").and("metadata: {resourceVersion: '1'}");
        (looped["metadata"]["name"], looped["spec"]["dependsOn"]) =
            (json!(name), json!([{"name": name}]));
        fix::commands(&first(&[looped]).fixes[0], &["--context=a b".to_owned()])
    };
    let expected = concat!(
        r"kubectl '--context=a b' patch 'HelmRelease.v2.helm.toolkit.fluxcd.io/it'\''s $(x)' --namespace=apps --type=json ",
        r#"--patch '[{"op":"test","path":"/spec/dependsOn/0","value":{"name":"it'\''s $(x)"}},"#,
        r#"{"op":"remove","path":"/spec/dependsOn/0"}]'"#,
    );
    assert_eq!(commands("it's $(x)"), [expected]);
    assert_eq!(commands("a\u{1b}[2J"), QUIET);
    assert_eq!(fix::commands(&first(&[after("a", &["a"])]).fixes[0], &[]), QUIET);
}

#[test]
fn a_hook_is_not_made_of_a_claim_while_its_user_can_move() {
    let job = workload(
        "Job",
        "seed",
        "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}], containers: [{volumeMounts: [{name: d}]}]",
    );
    let finding = first(&[
        job.annotated("argocd.argoproj.io/hook: PreSync"),
        object("PersistentVolumeClaim", "data", ""),
    ]);
    assert_eq!(edits(&finding)[0]["object"]["name"], "seed");
    assert!(
        finding.fixes[1].price.as_ref().is_some_and(|price| price.contains("all that it holds")),
        "{finding:#?}"
    );
}
