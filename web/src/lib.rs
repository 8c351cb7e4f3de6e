//! waitknot for a browser. `page/waitknot.d.ts` declares what JavaScript sees.

#[cfg(target_arch = "wasm32")]
mod bindings;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use similar::TextDiff;
use waitknot::fix::{self, Resolution};
use waitknot::picture::{Options, Picture};
use waitknot::{Finding, GapKind, Install, Settings, Severity, preflight};

const SETTINGS: &str = "waitknot.yaml";

/// Text by path.
pub type Files = BTreeMap<String, String>;

/// Judges the files as one install, with the settings of the topmost `waitknot.yaml` among them.
pub fn analyse(files: &Files, draws_everything: bool) -> Result<Value, waitknot::Error> {
    let named = files.iter().filter(|(path, _)| path.rsplit('/').next() == Some(SETTINGS));
    let settings = named
        .min_by_key(|(path, _)| path.len())
        .map(|(path, text)| Settings::from_yaml(text, path));
    let settings = settings.transpose()?.unwrap_or_default();
    let (install, mut unread) = preflight::read(files.clone());
    let report = waitknot::analyse(&install, &settings);
    unread.extend(
        report.gaps.iter().filter(|gap| gap.kind.is_failure()).map(|gap| gap.message.clone()),
    );
    // What is unread could rely on the lines that a fix changes.
    let fixable = if unread.is_empty() { &report.findings[..] } else { &[] };

    let mut options = Options::default();
    options.everything = draws_everything;
    let picture = Picture::new(&install, &settings, &report.findings, &options);
    Ok(json!({
        "objects": install.objects().len(),
        "unread": unread,
        "isPartial": report.gaps.iter().any(|gap| gap.kind == GapKind::Limit),
        "findings": report.findings,
        "gaps": report.gaps,
        "patch": patch(files, &install, &settings, fixable),
        "picture": {"svg": picture.svg().ok(), "narrowSvg": picture.narrow_svg().ok(), "dot": picture.dot(), "mermaid": picture.mermaid()},
    }))
}

/// The least harmful fix for each error and warning, as new files.
fn patch(files: &Files, install: &Install, settings: &Settings, findings: &[Finding]) -> Value {
    let loud =
        findings.iter().filter(|finding| finding.severity > Severity::Note).cloned().collect();
    let read =
        |path: &str| files.get(path).cloned().ok_or_else(|| "it is not among the files".to_owned());
    let mut plan = fix::plan(&[(install, loud)], settings, &read);

    let mut fixed = files.clone();
    fixed.extend(plan.rewrites.iter().map(|rewrite| (rewrite.file.clone(), rewrite.new.clone())));
    let left = || waitknot::analyse(&preflight::read(fixed).0, settings).findings;
    let objection = if plan.rewrites.is_empty() { None } else { plan.objection(findings, &left()) };
    if objection.is_some() {
        plan.rewrites.clear();
    }

    let refusals = plan.outcomes.iter().filter_map(|outcome| match &outcome.resolution {
        Resolution::Refused(why) => Some(why.clone()),
        Resolution::Fixed(_) | Resolution::Gone => None,
    });
    let rewrites = plan.rewrites.iter().map(|rewrite| {
        let diff = TextDiff::from_lines(&rewrite.old, &rewrite.new).unified_diff().to_string();
        json!({"file": rewrite.file, "text": rewrite.new, "diff": diff})
    });
    json!({"rewrites": rewrites.collect::<Vec<_>>(), "refusals": refusals.chain(objection).collect::<Vec<_>>()})
}
