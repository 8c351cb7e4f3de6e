//! Input at and past the limits. A search that grew with the square of these would run out of comparisons.

use serde_json::{Value, json};
use waitknot::{Report, Settings, analyse, read_objects, read_values};

use crate::support::*;

fn error(text: &str) -> String {
    read_objects(text, "in.yaml").unwrap_err().to_string()
}

fn report(objects: impl IntoIterator<Item = Value>) -> Report {
    analyse(&install(&Vec::from_iter(objects)), &Settings::default())
}

/// Copies of some objects, with a number for each `NUMBER` in them and the one before it for each `EARLIER`.
fn copies(count: usize, objects: &[Value]) -> impl Iterator<Item = Value> + use<> {
    let text = json!(objects).to_string();
    (0..count).flat_map(move |number| {
        let earlier = (number + count - 1) % count;
        let text =
            text.replace("NUMBER", &number.to_string()).replace("EARLIER", &earlier.to_string());
        serde_json::from_str::<Vec<Value>>(&text).unwrap()
    })
}

#[test]
fn nesting_is_refused_just_past_its_limit() {
    // A test's own stack is too small for an unoptimised parser.
    std::thread::Builder::new().stack_size(16 << 20).spawn(check_nesting).unwrap().join().unwrap();
}

fn check_nesting() {
    let flow = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let block =
        |depth: usize| (0..depth).map(|level| format!("{:level$}a:\n", "")).collect::<String>();
    for text in [flow(120), block(120)] {
        assert_eq!(read_values(&text, "in.yaml").unwrap().len(), 1);
    }
    // Whatever depth is let through must come back whole.
    let nested = |depth: usize| {
        format!("{{apiVersion: v1, kind: A, metadata: {{name: a}}, b: {}}}", flow(depth))
    };
    for object in
        (120..130).filter_map(|depth| read_objects(&nested(depth), "in.yaml").ok()).flatten()
    {
        assert!(object.json()["b"].is_array() && object.field("b").is_array());
    }
    for text in [flow(129), block(129), flow(100_000), "[".repeat(100_000), "- ".repeat(100_000)] {
        assert!(error(&text).ends_with(": it nests more than 127 levels deep"), "{}", error(&text));
    }
}

#[test]
fn aliases_may_repeat_much_but_not_multiply() {
    let uses = |count: usize| vec!["*a"; count].join(", ");
    let shared =
        format!("a: &a {}\nb: [{}]", workload("Deployment", "a", NEEDS_LOGIN), uses(1_000));
    assert_eq!(read_values(&shared, "in.yaml").unwrap()[0]["b"][999]["kind"], "Deployment");

    let levels = |open: &str, close: &str| {
        let level = |n: usize| {
            format!("a{n}: &a{n} {open}{}{close}\n", vec![format!("*a{}", n - 1); 9].join(", "))
        };
        format!("a0: &a0 {{a: b}}\n{}", (1..12).map(level).collect::<String>())
    };
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), uses(10_000));
    let in_many_documents =
        format!("a: &a [{}]\nb: [{}]\n---\n", "1,".repeat(100), uses(100)).repeat(100);
    for text in [levels("[", "]"), long_text, in_many_documents] {
        assert!(
            error(&text).ends_with(": its aliases expand to far more than its own size"),
            "{}",
            error(&text)
        );
    }
    assert!(error("a: &a [*a]").starts_with("in.yaml:1: "));
}

#[test]
fn a_loop_of_thousands_is_one_finding_and_needs_no_stack() {
    let ring = copies(10_000, &[release("r-NUMBER", "dependsOn: [{name: r-EARLIER}]")]);
    let on_small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let without_fixes = move || {
        waitknot::why(&install(&Vec::from_iter(ring)), &Settings::default(), |o| o.name() == "r-0")
    };
    let explained = on_small_stack.spawn(without_fixes).unwrap().join().unwrap();
    let findings = &explained[0].findings;
    assert_eq!((findings.len(), findings[0].members.len()), (1, 10_000));
}

#[test]
fn thousands_of_webhooks_are_each_matched_against_their_own_requests() {
    let elsewhere = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team-NUMBER}}";
    let team = workload("Deployment", "team-NUMBER/app", "");
    let healthy =
        copies(3_000, &[&webhook("guard-NUMBER", "pods", elsewhere)[..], &[team]].concat());
    let own = "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [x]}]}";
    let report = report(healthy.chain(webhook("x", "pods", own)));
    let messages: Vec<&str> = report.findings.iter().map(|finding| &*finding.message).collect();
    assert!(
        !report.is_incomplete() && messages.len() == 1 && messages[0].contains("x.example.org"),
        "{messages:?}"
    );
}

#[test]
fn thousands_of_services_in_one_namespace_find_their_own_pods() {
    let waiter =
        "initContainers: [{command: [sh, -c, 'until nc -z s-EARLIER 80; do sleep 1; done']}]";
    let report =
        report(copies(8_000, &[service("s-NUMBER"), workload("Deployment", "s-NUMBER", waiter)]));
    assert!(!report.is_incomplete());
    assert_eq!(
        report.findings.iter().map(|finding| finding.members.len()).collect::<Vec<_>>(),
        [16_000]
    );
}

#[test]
fn a_label_that_is_not_resolved_may_be_selected() {
    let waiter = "initContainers: [{command: [sh, -c, 'until nc -z db 80; do sleep 1; done']}]";
    let knot = [service("api"), service("db"), workload("Deployment", "api", waiter)];
    let db = workload("Deployment", "db", &waiter.replace("db", "api"));
    let other = |app: &str| {
        workload("Deployment", "other", "")
            .and(&format!("spec: {{template: {{metadata: {{labels: {{app: '{app}'}}}}}}}}"))
    };
    let findings =
        |app| report(knot.iter().cloned().chain([db.clone(), other(app)])).findings.len();
    assert_eq!((findings("other"), findings("${APP}")), (1, 0));
}

#[test]
fn webhooks_that_all_match_everything_end_in_a_partial_report() {
    let [mut configuration, service, backend] = webhook("guard", "pods", "");
    configuration["webhooks"] = vec![configuration["webhooks"][0].clone(); 1_500].into();
    let pods = copies(1_500, &[workload("Deployment", "app-NUMBER", "")]);
    assert!(report(pods.chain([configuration, service, backend])).is_incomplete());
}
