//! Findings as JUnit's XML, which most CI systems show as failed tests.

use std::fmt::{self, Write};

use waitknot::text::plain;
use waitknot::{Gap, Severity};

use super::place::Checkout;
use super::report::Judged;
use super::unread::failures;

pub(super) fn render(
    findings: &[Judged<'_>],
    gaps: &[Gap],
    verbose: bool,
) -> Result<String, fmt::Error> {
    let checkout = Checkout::around_here();
    let (mut cases, mut tests, mut failed) = (String::new(), 0, 0);
    for one in findings.iter().filter(|one| one.is_shown(verbose)) {
        let finding = one.finding;
        let (message, text) = (escaped(&finding.message), escaped(&one.description(verbose)?));
        write!(cases, r#"    <testcase classname="waitknot.{}" name="{message}""#, finding.rule)?;
        if let Some(place) = checkout.anchor(finding) {
            write!(cases, r#" file="{}""#, escaped(&place.path))?;
            place.line.iter().try_for_each(|line| write!(cases, r#" line="{line}""#))?;
        }
        let is_failure = !one.known && finding.severity > Severity::Note;
        let body = match is_failure {
            true => format!(
                r#"<failure type="{}" message="{message}">{text}</failure>"#,
                finding.severity
            ),
            false => format!(r#"<skipped message="{message}"/>"#),
        };
        writeln!(cases, ">{body}</testcase>")?;
        (tests, failed) = (tests + 1, failed + usize::from(is_failure));
    }
    let errors = failures(gaps).count();
    for message in failures(gaps).map(|gap| escaped(&gap.message)) {
        writeln!(
            cases,
            r#"    <testcase classname="waitknot.unread" name="{message}"><error message="{message}"/></testcase>"#
        )?;
    }
    // Some systems take a report without tests for a failure.
    if cases.is_empty() {
        (cases, tests) =
            (r#"    <testcase classname="waitknot" name="no findings"/>"#.to_owned() + "\n", 1);
    }
    let counts = format!(r#"tests="{}" failures="{failed}" errors="{errors}""#, tests + errors);
    Ok(format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"waitknot\" {counts}>\n\
         {cases}  </testsuite>\n</testsuites>\n"
    ))
}

fn escaped(text: &str) -> String {
    let text = text.lines().map(plain).collect::<Vec<_>>().join("\n");
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
