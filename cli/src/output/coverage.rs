//! What was read, with which settings, and how to read the rest.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use serde::Serialize;
use waitknot::text::plain;
use waitknot::{Gap, GapKind, Rule};
use waitknot_load::Loaded;
use waitknot_load::tools::installer_kinds;

use waitknot_object::kinds::is_package;

use super::unread::failures;
use super::{DIM, count};

#[derive(Default, Serialize)]
pub struct Coverage {
    objects: usize,
    installs: Vec<Covered>,
    /// Of the Kustomizations, HelmReleases and Applications.
    content: Content,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<Ignored>,
    /// What would read more installers' content, each as a clause.
    #[serde(skip)]
    pub ways_to_read_more: Vec<&'static str>,
    /// The user takes a result that lacks what could not be read.
    #[serde(skip)]
    pub may_be_incomplete: bool,
}

/// A finding that the user has accepted.
#[derive(Serialize)]
pub struct Ignored {
    pub rule: Rule,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub reason: String,
}

/// What a result rests on that the command line does not show.
#[derive(Default, Serialize)]
pub struct Origin {
    /// The file of settings that was read without a flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Cluster>,
}

/// A live cluster.
#[derive(Serialize)]
pub struct Cluster {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub server: String,
    #[serde(skip)]
    pub described: String,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Content {
    installers: usize,
    /// Of how many all the content was read.
    read: usize,
}

/// One cluster, or something else that is installed on its own.
#[derive(Serialize)]
struct Covered {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    objects: usize,
    /// How many of each kind that installs others.
    installers: BTreeMap<&'static str, usize>,
    content: Content,
}

impl Origin {
    pub fn of_settings(found: Option<&Path>) -> Self {
        Self { settings: found.map(|file| file.display().to_string()), cluster: None }
    }

    pub fn write(&self, text: &mut String) -> fmt::Result {
        if let Some(cluster) = &self.cluster {
            writeln!(text, "{DIM}Cluster: {}.{DIM:#}", plain(&cluster.described))?;
        }
        if let Some(file) = &self.settings {
            writeln!(text, "{DIM}Settings are from {}.{DIM:#}", plain(file))?;
        }
        Ok(())
    }
}

impl Coverage {
    pub fn of(loaded: &[Loaded]) -> Self {
        let covered = |one: &Loaded| {
            let objects = one.install.objects();
            let of_kind = |kind| objects.iter().filter(|object| object.is(kind)).count();
            let installers = installer_kinds()
                .map(|kind| (kind.1, of_kind(kind)))
                .filter(|(_, number)| *number > 0);
            let coverage = one.coverage();
            let content = Content { installers: coverage.installers, read: coverage.read };
            Covered {
                name: one.name.clone(),
                objects: objects.iter().filter(|object| !is_package(object.id.kind())).count(),
                installers: installers.collect(),
                content,
            }
        };
        let installs: Vec<Covered> =
            loaded.iter().filter(|one| !one.install.objects().is_empty()).map(covered).collect();
        let total = |part: fn(&Covered) -> usize| installs.iter().map(part).sum();
        let content = Content {
            installers: total(|one| one.content.installers),
            read: total(|one| one.content.read),
        };
        Self { objects: total(|one| one.objects), content, installs, ..Self::default() }
    }

    /// The lines above a report's last.
    pub fn write(&self, text: &mut String, gaps: &[Gap], verbose: bool) -> fmt::Result {
        for install in self.installs.iter().filter(|_| verbose && self.installs.len() > 1) {
            let read = counted(install.objects, std::slice::from_ref(install));
            let name =
                if install.name.is_empty() { String::new() } else { plain(&install.name) + ": " };
            writeln!(text, "{DIM}read:{DIM:#} {name}{read}")?;
        }
        self.origin.write(text)?;
        if gaps.iter().any(|gap| gap.kind == GapKind::MissingModule) {
            writeln!(
                text,
                "Not every Terraform module was read; `terraform init` downloads those from elsewhere."
            )?;
        }
        let Content { installers, read } = self.content;
        if installers == 0 {
            return Ok(());
        }
        write!(text, "Read the content of {read} of {}", count(installers, "installer"))?;
        if read < installers {
            let ways = if self.ways_to_read_more.is_empty() {
                &[WITH_SOURCES]
            } else {
                &self.ways_to_read_more[..]
            };
            write!(text, "; {}", ways.join("; "))?;
        }
        writeln!(text, ".")
    }

    /// `Read 12 objects (2 HelmReleases), with 1 gap`
    pub fn line(&self, gaps: &[Gap]) -> String {
        let several = if self.installs.len() > 1 {
            format!(" in {} installs", self.installs.len())
        } else {
            String::new()
        };
        let failed = match failures(gaps).count() {
            0 => String::new(),
            failures => format!(", including {} to read", count(failures, "failure")),
        };
        format!(
            "Read {}{several}, with {}{failed}",
            counted(self.objects, &self.installs),
            count(gaps.len(), "gap")
        )
    }
}

const WITH_SOURCES: &str =
    "for the rest, check a checkout of their sources, or add what they render";

fn counted(objects: usize, installs: &[Covered]) -> String {
    let total = |kind| installs.iter().filter_map(|install| install.installers.get(kind)).sum();
    let kinds =
        installer_kinds().map(|(_, kind)| (kind, total(kind))).filter(|(_, number)| *number > 0);
    let kinds: Vec<String> = kinds.map(|(kind, number)| count(number, kind)).collect();
    count(objects, "object")
        + &if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) }
}
