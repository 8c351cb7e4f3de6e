//! A helmfile with its bases, its environment's values and the helmfiles that it includes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitknot::{Gap, GapKind, Template};
use waitknot_object::Json;

use super::release;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::edits::merge;
use crate::repository::tree::{glob, has_extension, walk};
use crate::walk::Checkout;

/// This ends files that include each other.
const MOST_FILES: usize = 1_000;
const MAX_NESTING: usize = 8;

pub struct Reader<'r> {
    repository: &'r Repository,
    checkout: Checkout,
    environment: &'r str,
    template: Template,
    /// Those that the files name.
    environments: BTreeSet<String>,
    /// The releases of the last helmfile that had any.
    pub(super) earlier: Vec<Value>,
    pub(super) build: Build,
}

/// One helmfile, as far as it has been read.
#[derive(Clone)]
pub struct State {
    pub file: PathBuf,
    /// Its parts and bases, merged.
    pub fields: Value,
    /// What templates see as `.Values`.
    values: Value,
    /// Some of those are secret, or not in view.
    has_unseen_values: bool,
    /// What the helmfile that includes it gives it. They win over its own.
    overrides: Value,
}

impl State {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    pub fn value(&self, path: &str) -> &Value {
        self.values.at(path)
    }
}

impl<'r> Reader<'r> {
    /// The releases of files that run one after the other, and the environments that they name.
    pub fn read(
        repository: &'r Repository,
        files: &[PathBuf],
        environment: &'r str,
    ) -> (Build, BTreeSet<String>) {
        let (template, environments, earlier, build) = Default::default();
        let checkout = Checkout::around(files[0].parent().unwrap_or(&files[0]));
        let mut reader =
            Self { repository, checkout, environment, template, environments, earlier, build };
        files.iter().for_each(|file| reader.add_helmfile(file, json!({}), 0));
        (reader.build, reader.environments)
    }

    pub(super) fn name(&self, file: &Path) -> String {
        self.repository.documents.name(file)
    }

    /// The file or folder that a reference leads to, if that is in the checkout.
    pub(super) fn resolve(&self, folder: &Path, reference: &str) -> Option<PathBuf> {
        folder.join(reference).canonicalize().ok().filter(|path| self.checkout.holds(path))
    }

    pub(super) fn text(&self, file: &Path) -> Result<String, Gap> {
        self.repository.documents.text(file).map_err(|fault| Gap::new(GapKind::Invalid, fault))
    }

    fn add_helmfile(&mut self, file: &Path, overrides: Value, nesting: usize) {
        let mut state = State {
            file: file.to_owned(),
            fields: json!({}),
            values: overrides.clone(),
            has_unseen_values: false,
            overrides,
        };
        if let Err(gap) = self.add_parts(file, &mut state, nesting) {
            return self.build.gaps.push(gap);
        }
        for entry in state.fields.items("helmfiles") {
            let pattern = entry.as_str().or(entry.text("path")).unwrap_or_default();
            let (files, values) = (
                self.matching(state.folder(), pattern),
                self.values(&state, entry.items("values"), &json!({})),
            );
            let Some(values) =
                values.filter(|_| !files.is_empty() && entry.items("selectors").is_empty())
            else {
                let message =
                    format!("{}: what it takes from {pattern} was not read", self.name(file));
                self.build.gaps.push(Gap::new(GapKind::Unsupported, message));
                continue;
            };
            files
                .iter()
                .for_each(|included| self.add_helmfile(included, values.clone(), nesting + 1));
        }
        release::add_all(self, &state);
    }

    fn matching(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let Some(wildcard) = pattern.find('*') else {
            return Vec::from_iter(self.resolve(folder, pattern).filter(|path| path.is_file()));
        };
        let (fixed, rest) =
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let Some((top, rest)) = self.resolve(folder, fixed).zip(glob(rest)) else {
            return Vec::new();
        };
        let files = walk(&top, |_| true)
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.into_path());
        files
            .filter(|file| file.strip_prefix(&top).is_ok_and(|within| rest.is_match(within)))
            .collect()
    }

    /// Each part of a file is a template that sees the values of those before it.
    fn add_parts(&mut self, file: &Path, state: &mut State, nesting: usize) -> Result<(), Gap> {
        let name = self.name(file);
        let unread = |kind, cause: &str| Gap::new(kind, format!("{name} was not read: {cause}"));
        if nesting > MAX_NESTING || self.build.files.len() > MOST_FILES {
            return Err(unread(GapKind::Limit, "helmfiles include each other too often"));
        }
        self.build.files.push(file.to_owned());
        let text = self.text(file)?.replace("\r\n", "\n");
        let is_template = has_extension(file, &["gotmpl"]) || text.lines().any(has_bare_action);
        for part in text.split("\n---\n") {
            let fields = match is_template {
                false => last(
                    waitknot::read_values(part, &name)
                        .map_err(|error| Gap::new(GapKind::Invalid, error.to_string()))?,
                ),
                true => self.rendered_part(part, state).ok_or_else(|| {
                    unread(
                        GapKind::Unsupported,
                        "its template cannot be evaluated without running it",
                    )
                })?,
            };
            for base in fields.strings("bases") {
                let base = self.resolve(state.folder(), base);
                let base = base.ok_or_else(|| {
                    unread(GapKind::NotInInput, "one of its bases is not in the checkout")
                })?;
                self.add_parts(&base, state, nesting + 1)?;
            }
            self.add_fields(&fields, state);
        }
        Ok(())
    }

    /// A part may use the values that it defines itself, so those are taken from a first try.
    fn rendered_part(&mut self, part: &str, state: &State) -> Option<Value> {
        let parse = |text: String| Some(last(waitknot::read_values(&text, "").ok()?));
        let mut tried = state.clone();
        let own = part
            .split("\nreleases:")
            .next()
            .and_then(|start| self.render(start, state, &json!({})));
        own.and_then(parse).iter().for_each(|fields| self.add_fields(fields, &mut tried));
        parse(self.render(part, &tried, &json!({}))?)
    }

    fn add_fields(&mut self, fields: &Value, state: &mut State) {
        self.environments.extend(fields.entries("environments").map(|(name, _)| name.clone()));
        let own = &fields["environments"][self.environment];
        state.has_unseen_values |= !own.items("secrets").is_empty();
        for entry in fields.items("values").iter().chain(own.items("values")) {
            match self.values(state, std::slice::from_ref(entry), &json!({})) {
                Some(values) => merge(&mut state.values, &values),
                None => state.has_unseen_values = true,
            }
        }
        merge(&mut state.values, &state.overrides);
        for (key, value) in fields.as_object().into_iter().flatten() {
            match (&mut state.fields[key], value) {
                (Value::Array(earlier), Value::Array(more)) => earlier.extend(more.iter().cloned()),
                (earlier, _) => merge(earlier, value),
            }
        }
    }

    /// Merges a list of maps and files. `None` if one of them is not in view.
    pub(super) fn values(
        &mut self,
        state: &State,
        entries: &[Value],
        release: &Value,
    ) -> Option<Value> {
        let mut all = json!({});
        for entry in entries {
            let mut values = entry.clone();
            if let Some(reference) = entry.as_str() {
                let file =
                    self.resolve(state.folder(), &self.render(reference, state, release)?)?;
                let mut text = self.text(&file).ok()?;
                if has_extension(&file, &["gotmpl"]) {
                    text = self.render(&text, state, release)?;
                }
                self.build.files.push(file);
                values = last(waitknot::read_values(&text, "").ok()?);
            }
            match values {
                Value::Object(_) => merge(&mut all, &values),
                Value::Null => {}
                _ => return None,
            }
        }
        Some(all)
    }

    pub(super) fn render(&self, text: &str, state: &State, release: &Value) -> Option<String> {
        let data = json!({
            "Values": state.values, "StateValues": state.values, "Namespace": "", "Release": release,
            "Environment": {"Name": self.environment, "Values": state.values},
        });
        match state.has_unseen_values {
            true => self.template.render_partly_known(text, &data),
            false => self.template.render(text, &data),
        }
    }
}

fn last(mut documents: Vec<Value>) -> Value {
    documents.pop().unwrap_or_default()
}

/// Before version 1 every helmfile was a template, whatever its name.
fn has_bare_action(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).starts_with("{{")
        || line.contains(": {{")
        || line.contains("{{`")
}
