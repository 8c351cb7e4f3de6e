//! Facts about software that manifests do not state. The facts are data: written in `entries/`, and learned
//! from charts in `learned/`.

pub(crate) mod entry;
mod learned;
mod need;
pub(crate) mod resemblance;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;
use waitknot_object::json::{is_unresolved, scalar};
use waitknot_object::{kinds, selector, without_place};

pub(crate) use entry::{Component, Entry};
pub(crate) use need::Need;

const WRITTEN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/catalog.json"));

// A test shows that it parses; a policy must not panic if it ever does not.
static BUILT_IN: LazyLock<Vec<Entry>> = LazyLock::new(|| built_in().unwrap_or_default());

fn built_in() -> serde_json::Result<Vec<Entry>> {
    serde_json::from_slice(WRITTEN)
}

/// A user's entries. They go by way of text, like the built-in ones, so that a module holds one reader and not two.
pub(crate) fn entries(value: &Value) -> Result<Vec<Entry>, String> {
    let text = if value.is_null() { "[]".to_owned() } else { value.to_string() };
    serde_json::from_slice(text.as_bytes()).map_err(|error| without_place(&error))
}

/// The user's entries, then the built-in ones that they do not replace by name.
pub(crate) struct Catalog<'a> {
    own: &'a [Entry],
    entries: Vec<&'a Entry>,
}

impl<'a> Catalog<'a> {
    pub fn new(own: &'a [Entry]) -> Self {
        let kept = BUILT_IN
            .iter()
            .filter(|entry| own.iter().all(|replacement| replacement.name != entry.name));
        Self { own, entries: own.iter().chain(kept).collect() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().copied()
    }

    pub fn chart(&self, name: &str) -> Option<&'a Entry> {
        self.entries().find(|entry| entry.charts.iter().any(|chart| chart == name))
    }

    /// What rendering the chart of this name has shown, unless the user has an entry for it.
    pub fn learned(&self, name: &str) -> Option<&'a Entry> {
        let is_replaced = self.own.iter().any(|own| own.charts.iter().any(|chart| chart == name));
        if is_replaced { None } else { learned::entry(name) }
    }

    /// The charts whose learned entries can make a wait for something other than a CRD.
    pub fn learned_with_waits(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        learned::ROWS.iter().filter(|row| row.has_waits).map(|row| row.chart)
    }

    /// The name of some software that brings the CRDs of a group.
    pub fn supplier_of(&self, group: &str) -> Option<&'a str> {
        let written = self.entries().find(|entry| entry.groups().any(|own| own == group));
        let learned = || learned::ROWS.iter().find(|row| row.groups.contains(&group));
        written.map(|entry| &*entry.name).or_else(|| Some(learned()?.chart))
    }

    /// Whether some distribution or cloud serves the group by itself.
    pub fn may_be_served(&self, group: &str) -> bool {
        self.entries().any(|entry| entry.served_groups.iter().any(|served| served == group))
    }

    pub fn package(&self, name: &str) -> Option<&'a Entry> {
        self.entries().find(|entry| entry.packages.iter().any(|package| package == name))
    }

    /// The software whose manifests are at a URL.
    pub fn at_url(&self, url: &str) -> Option<&'a Entry> {
        self.entries().find(|entry| entry.urls.iter().any(|part| url.contains(part.as_str())))
    }

    /// The package that the manifests at a URL subscribe to.
    pub fn subscribed_at<'u>(&self, url: &'u str) -> Option<&'u str> {
        let mut parts = self.entries().flat_map(|entry| &entry.subscription_urls);
        let (package, rest) =
            parts.find_map(|part| url.split_once(part.as_str()))?.1.split_once('/')?;
        (package.contains("operator") || rest.contains("operator")).then_some(package)
    }

    pub fn supplier(&self, (group, kind): kinds::Kind<'_>) -> Option<&'a entry::Supplier> {
        let mut all = self.entries().flat_map(|entry| &entry.suppliers);
        all.find(|known| known.kind == kind && known.group == group)
    }

    pub fn image(&self, image: &str) -> Option<(&'a Entry, &'a Component)> {
        self.entries()
            .find_map(|entry| Some((entry, entry.components.iter().find(|part| part.runs(image))?)))
    }

    pub fn kind(&self, (group, kind): kinds::Kind<'_>) -> Option<&'a entry::Kind> {
        self.entries()
            .flat_map(|entry| &entry.kinds)
            .find(|known| known.kind == kind && known.group == group)
    }

    pub fn finalizer(&self, name: &str) -> Option<&'a entry::Finalizer> {
        let is_it = |known: &&entry::Finalizer| {
            known.name == name || (known.name.ends_with('/') && name.starts_with(&known.name))
        };
        self.entries().flat_map(|entry| &entry.finalizers).find(is_it)
    }

    /// Every path in a release's values that some entry looks at, on its own and under the chart's name.
    pub fn value_paths(&self) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        for entry in self.entries() {
            let conditions = (entry.crds.iter().map(|crds| [&crds.when, &crds.unless]))
                .chain(entry.services.iter().map(|service| [&service.when, &service.unless]))
                .chain(entry.components.iter().map(|part| [&part.when, &part.unless]))
                .chain(
                    entry
                        .components
                        .iter()
                        .flat_map(|part| &part.replaces_proxy)
                        .map(|it| [&it.when, &it.unless]),
                )
                .chain(entry.webhooks.iter().map(|webhook| [&webhook.when, &webhook.unless]));
            paths.extend(
                conditions
                    .flatten()
                    .flat_map(|values| values.keys())
                    .flat_map(|path| entry.spellings(path)),
            );
        }
        paths
    }
}

/// The entries that ship with waitknot, as JSON: those that were written, then those that were learned.
pub fn built_in_entries() -> Vec<Value> {
    let written: Vec<Value> = serde_json::from_slice(WRITTEN).unwrap_or_default();
    let learned = learned::ROWS.iter().filter_map(|row| serde_json::from_str(row.json).ok());
    written.into_iter().chain(learned).collect()
}

impl Entry {
    pub fn is_learned(&self) -> bool {
        !self.versions.is_empty()
    }

    /// Whether it was learned from this version of the chart, or from another patch of it.
    pub fn was_learned_from(&self, version: &str) -> bool {
        let series = |version: &str| {
            let numbers = numbers(version.trim_start_matches(['v', '~', '=']));
            numbers.first_chunk::<2>().copied()
        };
        series(version).is_some() && self.versions.iter().any(|own| series(own) == series(version))
    }

    /// The groups of the CRDs that it holds, or that its controllers register.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.crds.iter().map(|crds| &*crds.group).chain(self.registered_groups())
    }

    pub fn registered_groups(&self) -> impl Iterator<Item = &str> {
        self.components.iter().flat_map(|part| &part.provides).filter_map(|need| match need {
            Need::Crd { group, .. } => Some(&**group),
            _ => None,
        })
    }

    /// Where a value may be: umbrella charts nest a dependency's values under its name.
    pub fn spellings(&self, path: &str) -> impl Iterator<Item = String> {
        self.charts.iter().map(move |chart| format!("{chart}.{path}")).chain([path.to_owned()])
    }
}

impl Component {
    /// What it needs at a version, or at the newest that a range allows. What is no version is the latest.
    pub fn needs_at(&self, version: Option<&str>) -> &[Need] {
        let pinned =
            version.map(|version| version.trim_start_matches(['v', '~', '='])).unwrap_or_default();
        let (pinned, since) = (
            numbers(pinned.split(' ').next().unwrap_or_default()),
            self.needs_since.as_deref().map(numbers),
        );
        let is_older = pinned.len() > 1 && since.is_some_and(|since| pinned < since);
        if is_older { &[] } else { &self.needs }
    }

    /// Whether `image` is one of this component's, from any registry and at any version.
    pub fn runs(&self, image: &str) -> bool {
        let repository = split_image(image).0;
        (self.images.iter().filter_map(|known| repository.strip_suffix(known.as_str())))
            .any(|rest| rest.is_empty() || rest.ends_with('/'))
    }
}

/// The numbers that a version starts with.
fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).map_while(|number| number.parse().ok()).collect()
}

/// An image's repository and its tag.
pub(crate) fn split_image(image: &str) -> (&str, &str) {
    let image = image.split('@').next().unwrap_or_default();
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""))
}

/// Whether all of `when` and none of `unless` hold. `read` gives the value at a path, or `None` if it is unknown.
pub(crate) fn holds<'v>(
    when: &entry::Values,
    unless: &entry::Values,
    read: impl Fn(&str) -> Option<&'v Value>,
) -> Option<bool> {
    let test = |(path, wanted): (&String, &Value)| is(read(path)?, wanted);
    let excluded = selector::any(unless.iter().map(test));
    selector::all(when.iter().map(test).chain([excluded.map(|excluded| !excluded)]))
}

fn is(actual: &Value, wanted: &Value) -> Option<bool> {
    if actual.as_str().is_some_and(is_unresolved) {
        return None;
    }
    match wanted {
        _ if actual.is_array() && wanted.is_string() && wanted != "*" => {
            Some(actual.as_array()?.contains(wanted))
        }
        Value::Array(choices) => selector::any(choices.iter().map(|choice| is(actual, choice))),
        _ if wanted == "*" => Some(!actual.is_null() && actual != false && actual != ""),
        _ => {
            Some(actual == wanted || (scalar(actual).is_some() && scalar(actual) == scalar(wanted)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_entry_parses_cites_a_source_and_names_its_backends() {
        let entries = built_in().unwrap();
        assert!(entries.len() >= 25);
        assert_eq!(
            entries.iter().map(|entry| &entry.name).collect::<BTreeSet<_>>().len(),
            entries.len()
        );
        for entry in &entries {
            assert!(entry.source.starts_with("https://"), "{}", entry.name);
            for webhook in &entry.webhooks {
                assert!(
                    entry.components.iter().any(|part| part.name == webhook.backend),
                    "{}",
                    webhook.name
                );
            }
        }
    }

    #[test]
    fn images_match_by_whole_segments() {
        let part = Component { images: vec!["acme/agent".into()], ..Component::default() };
        for image in
            ["acme/agent", "mirror:5000/acme/agent:v1", "example.org/acme/agent:v1@sha256:00"]
        {
            assert!(part.runs(image), "{image}");
        }
        for image in ["notacme/agent", "acme/agent-tools", "agent", "acme/agent/cli:1"] {
            assert!(!part.runs(image), "{image}");
        }
    }
}
