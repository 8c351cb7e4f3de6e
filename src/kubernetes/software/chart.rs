//! What an installer's object shows of a chart that was not rendered, and what that means for a catalog entry.

use serde_json::Value;
use waitknot_object::{FieldPath, Json};

use crate::catalog::entry::Values;
use crate::catalog::{self, Entry};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::model::Certainty;

const MAY_BE_PATCHED: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the chart was not read, and a post-renderer could change what it holds",
);
const KNOWN_BY_RELEASE_NAME: &Doubt = &Doubt::new(
    DoubtKind::Inferred,
    "only the name of the release says which software its chart holds",
);
const LEARNED_FROM_ANOTHER: &Doubt = &Doubt::new(
    DoubtKind::Unread,
    "the chart was not read, and the catalog has learned what it holds from another version",
);

/// A release's chart and values, as far as its installer's object shows them.
pub(crate) struct Chart<'c> {
    pub name: Option<&'c str>,
    /// A version or a range. `None` is the latest.
    pub version: Option<&'c str>,
    /// It may say which software a chart of another name wraps.
    pub release_name: Option<&'c str>,
    /// What the chart's templates get as the name of the release.
    pub installed_as: &'c str,
    /// What it renders is patched before it is applied.
    pub is_patched: bool,
    pub values: &'c Value,
    pub values_field: FieldPath,
    /// A value that is not set here may be set elsewhere.
    pub has_unseen_values: bool,
    /// Paths that are set elsewhere, whatever is set here.
    pub overridden: Vec<&'c str>,
    pub skips_crds: bool,
}

impl Chart<'_> {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.into_iter().chain(self.release_name)
    }

    /// Why the entry may not describe what is installed.
    pub(super) fn doubt(&self, entry: &Entry) -> Option<&'static Doubt> {
        let is_wrapper =
            |name: &str| entry.charts.iter().any(|chart| name.contains(chart.as_str()));
        match self.name {
            _ if self.is_patched => Some(MAY_BE_PATCHED),
            Some(name) if !is_wrapper(name) => Some(KNOWN_BY_RELEASE_NAME),
            _ if entry.is_learned()
                && !self.version.is_some_and(|own| entry.was_learned_from(own)) =>
            {
                Some(LEARNED_FROM_ANOTHER)
            }
            _ => None,
        }
    }

    /// Where a value is set, and to what. `None` when it is unknown.
    pub(super) fn find(&self, entry: &Entry, path: &str) -> Option<(String, &Value)> {
        if entry
            .spellings(path)
            .any(|path| self.overridden.iter().any(|overridden| path.starts_with(overridden)))
        {
            return None;
        }
        let set = entry.spellings(path).find(|path| !self.values.at(path).is_null());
        let path = set.or_else(|| (!self.has_unseen_values).then(|| path.to_owned()))?;
        let value = self.values.at(&path);
        Some((path, value))
    }

    /// The text that a value is set to here.
    pub(super) fn text(&self, entry: &Entry, path: &str) -> Option<&str> {
        self.find(entry, path)?.1.as_str().filter(|text| !text.is_empty())
    }

    /// The name of an object, from the catalog's pattern for it.
    pub(super) fn object_name(&self, entry: &Entry, pattern: &str) -> String {
        let (release, chart) = (self.installed_as, self.name.unwrap_or_default());
        let chart = self.text(entry, "nameOverride").unwrap_or(chart);
        let full = match self.text(entry, "fullnameOverride") {
            Some(chosen) => chosen.to_owned(),
            None if release.contains(chart) => release.to_owned(),
            None => format!("{release}-{chart}"),
        };
        pattern.replace("{fullname}", &full).replace("{release}", release)
    }

    pub(super) fn holds(&self, entry: &Entry, when: &Values, unless: &Values) -> Option<bool> {
        catalog::holds(when, unless, |path| Some(self.find(entry, path)?.1))
    }

    /// How sure it is that the chart holds something, unless it surely does not.
    pub(super) fn certainty(
        &self,
        entry: &Entry,
        when: &Values,
        unless: &Values,
    ) -> Option<Certainty> {
        match self.holds(entry, when, unless) {
            Some(true) if self.doubt(entry).is_some() => Some(Certainty::Likely),
            Some(true) => Some(Certainty::Sure(Evidence::Catalog)),
            Some(false) => None,
            None if self.holds(entry, when, &Values::new()) == Some(true) => {
                Some(Certainty::Likely)
            }
            None => Some(Certainty::Possible),
        }
    }
}
