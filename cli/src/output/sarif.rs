//! Findings as SARIF 2.1.0, for code scanning and editors.

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use waitknot::text::plain;
use waitknot::{Gap, Rule, Severity, Step, Subject};

use super::coverage::Coverage;
use super::fingerprint::Fingerprints;
use super::place::{Checkout, Place};
use super::report::Judged;
use super::unread::failures;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The name that consumers know for the top of the repository.
const TOP: &str = "%SRCROOT%";
const RESERVED_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');
/// GitHub shows no more, and refuses a log with ten times as many.
const MOST_RELATED: usize = 100;

pub(super) fn render(
    findings: &[Judged<'_>],
    gaps: &[Gap],
    coverage: &Coverage,
    verbose: bool,
) -> Result<String> {
    let checkout = Checkout::around_here();
    let (mut results, mut fingerprints) = (Vec::new(), Fingerprints::default());
    for one in findings.iter().filter(|one| verbose || one.finding.severity > Severity::Note) {
        let fingerprint = fingerprints.next(one.finding, &checkout);
        // GitHub ignores suppressions, and would open an alert. It is counted, so that the others keep their numbers.
        if one.is_shown(verbose) {
            results.push(result(one, &fingerprint, &checkout, verbose)?);
        }
    }
    let notification = |gap: &Gap| {
        let level = match (gap.kind.is_failure(), coverage.may_be_incomplete) {
            (true, false) => "error",
            (true, true) => "warning",
            (false, _) => "note",
        };
        let (message, properties) = (message(&plain(&gap.message)), json!({"kind": gap.kind}));
        json!({"level": level, "descriptor": {"id": "gap"}, "message": message, "properties": properties})
    };
    let version = env!("CARGO_PKG_VERSION");
    let run = json!({
        "tool": {"driver": {
            "name": "waitknot",
            "version": version,
            "semanticVersion": version,
            "rules": Rule::ALL.iter().map(|&rule| descriptor(rule)).collect::<Value>(),
            "notifications": [{
                "id": "gap",
                "shortDescription": {"text": "Something that could not be seen, and that may hide a finding"},
            }],
        }},
        "originalUriBaseIds": {TOP: {"description": {"text": "The top of the repository"}}},
        "invocations": [{
            "executionSuccessful": coverage.may_be_incomplete || failures(gaps).next().is_none(),
            "toolExecutionNotifications": gaps.iter().map(notification).collect::<Value>(),
        }],
        "results": results,
        "properties": {"coverage": coverage},
    });
    Ok(format!("{:#}\n", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})))
}

fn descriptor(rule: Rule) -> Value {
    // The paragraph below the page's title.
    let opening = rule.page().split("\n\n").nth(1).unwrap_or(rule.summary()).replace('\n', " ");
    json!({
        "id": rule.name(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": opening},
        "help": {"text": format!("{opening} `waitknot explain {rule}` has examples."), "markdown": rule.page()},
    })
}

fn result(
    one: &Judged<'_>,
    fingerprint: &str,
    checkout: &Checkout,
    verbose: bool,
) -> Result<Value> {
    let finding = one.finding;
    let mut location = located(checkout.anchor(finding));
    location["logicalLocations"] = json!([logical(&finding.subject)]);
    let related = |(id, step): (usize, &Step)| {
        let mut location = located(Some(checkout.place(&step.location)?));
        (location["id"], location["message"]) = (id.into(), message(&plain(&step.reason)));
        Some(location)
    };
    let suppression =
        one.known.then(|| json!({"kind": "external", "justification": "It is in the baseline."}));
    Ok(json!({
        "ruleId": finding.rule,
        "ruleIndex": Rule::ALL.iter().position(|&rule| rule == finding.rule),
        "level": finding.severity,
        "message": message(&one.description(verbose)?),
        "locations": [location],
        "relatedLocations": (1..).zip(&finding.chain).filter_map(related).take(MOST_RELATED).collect::<Value>(),
        "partialFingerprints": {"knot/v1": fingerprint},
        "suppressions": Vec::from_iter(suppression),
        "properties": {"scenario": finding.scenario, "heldUp": finding.held_up},
    }))
}

fn located(place: Option<Place>) -> Value {
    let Some(Place { path, is_inside, line }) = place else { return json!({}) };
    let path = utf8_percent_encode(path.trim_start_matches('/'), RESERVED_IN_A_PATH);
    let artifact = match is_inside {
        true => json!({"uri": path.to_string(), "uriBaseId": TOP}),
        false => json!({"uri": format!("file:///{path}")}),
    };
    let mut physical = json!({"artifactLocation": artifact});
    if let Some(line) = line {
        physical["region"] = json!({"startLine": line});
    }
    json!({"physicalLocation": physical})
}

fn logical(Subject { kind, namespace, name, .. }: &Subject) -> Value {
    let parts: Vec<&str> = [kind, namespace, name]
        .into_iter()
        .map(String::as_str)
        .filter(|it| !it.is_empty())
        .collect();
    json!({"kind": "resource", "name": name, "fullyQualifiedName": parts.join("/")})
}

/// In SARIF, `{0}` is a placeholder and `[text](target)` is a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({"text": text})
}
