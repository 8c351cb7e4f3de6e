//! Each rule's page has a broken example that the rule reports, and a change that makes it clean.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use waitknot::Rule;
use waitknot_e2e::{built, has_programs};

type Files = BTreeMap<String, String>;

/// The language and the text of each fenced block.
fn blocks(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    markdown.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn apply(diff: &str, files: &mut Files) -> Result<()> {
    let side = |dropped: char| -> String {
        diff.lines()
            .filter(|line| !line.starts_with(dropped))
            .map(|line| format!("{}\n", line.get(1..).unwrap_or_default()))
            .collect()
    };
    let (old, new) = (side('+'), side('-'));
    let text = files
        .values_mut()
        .find(|text| text.contains(&old))
        .with_context(|| format!("no file holds\n{old}"))?;
    *text = text.replacen(&old, &new, 1);
    Ok(())
}

/// What the command reports, as text. Notes count only with `-v`.
fn loud_output(command: &str, files: &Files) -> Result<String> {
    let folder = tempfile::tempdir()?;
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        fs::write(path, text)?;
    }
    let output = Command::new(built("waitknot")?)
        .args(command.split_whitespace().skip(1))
        .arg("--format=json")
        .current_dir(&folder)
        .output()?;
    let report: Value = serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    let findings = report["findings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|finding| finding["severity"] != "note" || command.contains(" -v"))
        .map(|finding| &finding["rule"]);
    let warnings = report["decisions"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|decision| decision["warnings"].as_array().into_iter().flatten());
    Ok(findings.chain(warnings).map(Value::to_string).collect())
}

fn check(rule: Rule) -> Result<()> {
    let (broken, fixed) = rule
        .page()
        .split_once("## Broken")
        .and_then(|(_, rest)| rest.split_once("## Fixed"))
        .context("no examples")?;
    let (mut command, mut files) = ("", Files::new());
    for (language, text) in blocks(broken) {
        match text.strip_prefix("# file: ").and_then(|rest| rest.split_once('\n')) {
            _ if language == "sh" => command = text,
            Some((path, text)) => drop(files.insert(path.to_owned(), text.to_owned())),
            None => drop(files.insert("input.yaml".to_owned(), text.to_owned())),
        }
    }
    if files.keys().any(|path| path.ends_with("Chart.yaml")) && !has_programs(&["helm"]) {
        return Ok(());
    }
    let before = loud_output(command, &files)?;
    ensure!(before.contains(rule.name()), "the broken example gives {before:?}");
    blocks(fixed)
        .filter(|(language, _)| *language == "diff")
        .try_for_each(|(_, diff)| apply(diff, &mut files))?;
    let after = loud_output(command, &files)?;
    ensure!(after.is_empty(), "the fixed example gives {after}");
    Ok(())
}

#[test]
fn every_rule_s_examples_do_what_its_page_says() {
    let failures: Vec<String> = Rule::ALL
        .iter()
        .filter_map(|&rule| Some(format!("{rule}: {:#}", check(rule).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
