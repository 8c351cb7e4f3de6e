//! Findings that the user has accepted, in the settings or in a comment.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use waitknot::{Finding, Ignore, Rule, Subject};
use waitknot_load::{Loaded, files};

use crate::commands::with_near_name;
use crate::output;
use crate::output::coverage::Ignored;

/// As the annotation is called.
const MARK: &str = "waitknot.dev/ignore:";

pub struct Ignores(Vec<Accepted>);

struct Accepted {
    rule: Rule,
    reason: String,
    scope: Scope,
}

enum Scope {
    Setting(Ignore),
    /// The YAML document that holds the comment.
    Document {
        file: String,
        lines: Range<u64>,
        comment: u64,
    },
}

impl Ignores {
    /// It warns of each comment that it cannot use.
    pub fn of(settings: &[Ignore], loaded: &[Loaded]) -> Self {
        let in_comments = comments_of(loaded)
            .into_iter()
            .filter_map(|one| one.inspect_err(|cause| output::complain("warning", cause)).ok());
        let in_settings = settings.iter().map(|ignore| Accepted {
            rule: ignore.rule,
            reason: ignore.reason.clone(),
            scope: Scope::Setting(ignore.clone()),
        });
        Self(in_settings.chain(in_comments).collect())
    }

    /// With the comments as the files have them now.
    pub fn reread(mut self, loaded: &[Loaded]) -> Self {
        self.0.retain(|one| matches!(one.scope, Scope::Setting(_)));
        self.0.extend(comments_of(loaded).into_iter().flatten());
        self
    }

    pub fn take_from(&self, findings: &mut Vec<Finding>) -> Vec<Ignored> {
        let taken = findings.extract_if(.., |finding| self.reason(finding).is_some());
        let ignored = |finding: Finding| Ignored {
            reason: self.reason(&finding).unwrap_or_default().to_owned(),
            rule: finding.rule,
            message: finding.message,
            cluster: finding.cluster,
        };
        taken.map(ignored).collect()
    }

    /// Why the finding is ignored, if it is.
    pub fn reason(&self, finding: &Finding) -> Option<&str> {
        self.0.iter().find(|one| one.covers(finding)).map(|one| &*one.reason)
    }

    pub fn warn_of_unused(&self, findings: &[Finding]) {
        for one in self.0.iter().filter(|one| !findings.iter().any(|found| one.covers(found))) {
            let rule = one.rule;
            let message = match &one.scope {
                Scope::Document { file, comment, .. } => {
                    format!("{file}:{comment}: there is no {rule} finding here to ignore")
                }
                Scope::Setting(Ignore { object, .. }) => {
                    let of_rule = findings.iter().filter(|found| found.rule == rule);
                    let names = of_rule.flat_map(|found| &found.members).flat_map(spellings);
                    let message = format!("ignore: there is no {rule} finding for {object}");
                    with_near_name(message, object, names)
                }
            };
            output::complain("warning", &message);
        }
    }
}

impl Accepted {
    fn covers(&self, finding: &Finding) -> bool {
        let is_in_scope = || match &self.scope {
            Scope::Setting(Ignore { object, cluster, .. }) => {
                let mut names =
                    finding.members.iter().chain([&finding.subject]).flat_map(spellings);
                let clusters = cluster.as_ref().zip(finding.cluster.as_ref());
                names.any(|name| name.eq_ignore_ascii_case(object))
                    && clusters.is_none_or(|(wanted, own)| Path::new(own).ends_with(wanted))
            }
            Scope::Document { file, lines, .. } => {
                let places = finding.chain.iter().map(|step| &step.location);
                places.chain([&finding.location]).any(|place| {
                    place.file.as_ref() == Some(file)
                        && place.line.is_some_and(|line| lines.contains(&line))
                })
            }
        };
        self.rule == finding.rule && is_in_scope()
    }
}

fn spellings(Subject { kind, namespace, name, .. }: &Subject) -> [String; 2] {
    [format!("{kind}/{name}"), format!("{kind}/{namespace}/{name}")]
}

fn comments_of(loaded: &[Loaded]) -> Vec<Result<Accepted, String>> {
    let objects = loaded.iter().flat_map(|one| one.install.objects());
    let files: BTreeSet<String> = objects.filter_map(|object| object.locate("").file).collect();
    files.par_iter().flat_map(|file| comments(file)).collect()
}

fn comments(file: &str) -> Vec<Result<Accepted, String>> {
    // Terraform's reader sees to the comments of its own files.
    let is_yaml = file.ends_with(".yaml") || file.ends_with(".yml");
    let text = is_yaml.then(|| files::read_found_text(Path::new(file)).ok()).flatten();
    let text = text.filter(|text| text.contains(MARK)).unwrap_or_default();
    let lines = || (1..).zip(text.lines());
    let separators: Vec<u64> =
        lines().filter(|(_, line)| line.starts_with("---")).map(|(number, _)| number).collect();
    let accepted =
        |(comment, line): (u64, &str)| {
            let said = line.split_once('#')?.1.trim_start().strip_prefix(MARK)?;
            let (rule, reason) = said.split_once(" -- ").unwrap_or((said, ""));
            let after = separators.partition_point(|&separator| separator <= comment);
            let start = separators[..after].last().copied().unwrap_or_default();
            let lines = start..separators.get(after).copied().unwrap_or(u64::MAX);
            let scope = Scope::Document { file: file.to_owned(), lines, comment };
            let parsed = rule.trim().parse().and_then(|rule| match reason.trim() {
                "" => Err(format!("it needs a reason: # {MARK} {rule} -- REASON")),
                reason => Ok(Accepted { rule, reason: reason.to_owned(), scope }),
            });
            Some(parsed.map_err(|cause| {
                format!("{file}:{comment}: this comment ignores nothing: {cause}")
            }))
        };
    lines().filter_map(accepted).collect()
}
