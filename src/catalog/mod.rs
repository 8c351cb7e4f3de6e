//! Facts about software that manifests do not state. The facts are data, in `entries/`.

pub(crate) mod entry;
mod need;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;
use waitknot_object::json::{is_unresolved, scalar};
use waitknot_object::{kinds, selector, without_place};

pub(crate) use entry::{Component, Entry};
pub(crate) use need::Need;

// A test shows that it parses; a policy must not panic if it ever does not.
static BUILT_IN: LazyLock<Vec<Entry>> = LazyLock::new(|| built_in().unwrap_or_default());

fn built_in() -> serde_json::Result<Vec<Entry>> {
    serde_json::from_slice(include_bytes!(concat!(env!("OUT_DIR"), "/catalog.json")))
}

/// A user's entries. They go by way of text, like the built-in ones, so that a module holds one reader and not two.
pub(crate) fn entries(value: &Value) -> Result<Vec<Entry>, String> {
    let text = if value.is_null() { "[]".to_owned() } else { value.to_string() };
    serde_json::from_slice(text.as_bytes()).map_err(|error| without_place(&error))
}

/// The user's entries, then the built-in ones that they do not replace by name.
pub(crate) struct Catalog<'a> {
    entries: Vec<&'a Entry>,
}

impl<'a> Catalog<'a> {
    pub fn new(own: &'a [Entry]) -> Self {
        let kept = BUILT_IN
            .iter()
            .filter(|entry| own.iter().all(|replacement| replacement.name != entry.name));
        Self { entries: own.iter().chain(kept).collect() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().copied()
    }

    pub fn chart(&self, name: &str) -> Option<&'a Entry> {
        self.entries().find(|entry| entry.charts.iter().any(|chart| chart == name))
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

impl Entry {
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
