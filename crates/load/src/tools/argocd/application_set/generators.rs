//! The parameters that an ApplicationSet's generators give: one map for each Application.

use std::path::Path;

use globset::Glob;
use serde_json::{Map, Value, json};
use waitknot::Object;
use waitknot_object::Json;
use waitknot_object::json::scalar;
use waitknot_object::selector::{Labels, Others};

use super::filling::{Filler, IS_PARTIAL, normalised};
use crate::repository::Repository;
use crate::repository::documents::file_name;
use crate::repository::edits::{merge, slot};
use crate::repository::tree::{glob, walk};
use crate::tools::argocd::tree_anywhere;

/// A matrix multiplies. Beyond this it is not worth building.
const MOST_APPLICATIONS: usize = 5_000;
const KINDS: [&str; 9] = [
    "list",
    "git",
    "clusters",
    "matrix",
    "merge",
    "scmProvider",
    "pullRequest",
    "clusterDecisionResource",
    "plugin",
];
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

pub struct Generators<'a> {
    pub repository: &'a Repository,
    pub set: &'a Object,
    /// The Secrets in view that register clusters.
    pub clusters: &'a [&'a Object],
    pub filler: &'a Filler,
}

impl Generators<'_> {
    /// An error says why they are not known.
    pub fn parameters(&self, generator: &Value) -> Result<Vec<Value>, String> {
        let Some(kind) = KINDS.into_iter().find(|kind| generator.get(kind).is_some()) else {
            return Ok(Vec::new());
        };
        let options = &generator[kind];
        let mut all = match (kind, options.items("generators")) {
            ("list", _) => list(options)?,
            ("git", _) => self.git(options)?,
            ("clusters", _) => self.clusters(options),
            ("matrix", [first, second]) => self.matrix(first, second)?,
            ("merge", [base, others @ ..]) => self.merge(options, base, others)?,
            _ => return Err(format!("its {kind} generator is not evaluated")),
        };
        if generator["selector"].is_object() {
            all.retain(|one| flattened(one).selected_by(&generator["selector"]) != Some(false));
        }
        Ok(all)
    }

    fn matrix(&self, first: &Value, second: &Value) -> Result<Vec<Value>, String> {
        let mut all = Vec::new();
        for outer in self.parameters(first)? {
            for mut inner in self.parameters(&self.filler.fill_partly(second, &outer))? {
                merge(&mut inner, &outer);
                all.push(inner);
            }
            if all.len() > MOST_APPLICATIONS {
                return Err(format!("it makes more than {MOST_APPLICATIONS} Applications"));
            }
        }
        Ok(all)
    }

    fn merge(&self, options: &Value, base: &Value, others: &[Value]) -> Result<Vec<Value>, String> {
        let key = |one: &Value| -> Option<Vec<String>> {
            options
                .strings("mergeKeys")
                .map(|key| scalar(one.get(key).unwrap_or(one.at(key))))
                .collect()
        };
        let mut all = self.parameters(base)?;
        for other in others {
            for over in self.parameters(other)?.iter().filter(|over| key(over).is_some()) {
                let wanted = key(over);
                all.iter_mut().filter(|one| key(one) == wanted).for_each(|one| merge(one, over));
            }
        }
        Ok(all)
    }

    /// With no Secret in view that it selects, one cluster stands for all, and what that would fill in stays a template.
    fn clusters(&self, options: &Value) -> Vec<Value> {
        let selector = &options["selector"];
        let is_open = selector.entries("matchLabels").next().is_none()
            && selector.items("matchExpressions").is_empty();
        let is_selected = |secret: &&&Object| {
            is_open
                || Labels::new(secret.at("metadata.labels"), Others::Absent).selected_by(selector)
                    == Some(true)
        };
        let mut all: Vec<Value> =
            self.clusters.iter().filter(is_selected).filter_map(|one| registered(one)).collect();
        if all.is_empty() {
            all.push(json!({IS_PARTIAL: true, "metadata": {"labels": selector["matchLabels"]}}));
        } else if is_open && all.iter().all(|one| one["server"] != LOCAL_SERVER) {
            all.push(json!({"name": "in-cluster", "nameNormalized": "in-cluster", "server": LOCAL_SERVER}));
        }
        for one in &mut all {
            one["values"] = self.filler.fill(&options["values"], one);
        }
        all
    }

    fn git(&self, git: &Value) -> Result<Vec<Value>, String> {
        let repository = self.repository;
        let tree = tree_anywhere(repository, self.set, git)
            .map_err(|gap| gap.message)?
            .ok_or("its generator reads a repository that is not this checkout")?;
        let of_folders = !git.items("directories").is_empty();
        let rules = git.items(if of_folders { "directories" } else { "files" });
        let matchers = |excludes: bool| -> Vec<_> {
            let patterns = rules
                .iter()
                .filter(|rule| (rule["exclude"] == true) == excludes)
                .filter_map(|rule| rule.text("path"));
            // In a pattern for files, `*` crosses slashes.
            let matcher = |pattern| {
                if of_folders {
                    glob(pattern)
                } else {
                    Some(Glob::new(pattern).ok()?.compile_matcher())
                }
            };
            patterns.filter_map(matcher).collect()
        };
        let (included, excluded) = (matchers(false), matchers(true));
        let mut all = Vec::new();
        for entry in
            walk(&tree.root, |_| true).filter(|entry| entry.file_type().is_dir() == of_folders)
        {
            let path = entry.path().strip_prefix(&tree.root).unwrap_or(entry.path());
            if !included.iter().any(|rule| rule.is_match(path))
                || excluded.iter().any(|rule| rule.is_match(path))
            {
                continue;
            }
            let (folder, contents) = match tree
                .resolve(&tree.root, path)
                .filter(|file| file.is_file())
            {
                Some(file) => (path.parent().unwrap_or(path), repository.documents.values(&file)?),
                None => (path, vec![json!({})]),
            };
            for mut one in contents
                .into_iter()
                .flat_map(|content| content.as_array().cloned().unwrap_or_else(|| vec![content]))
            {
                let prefix = git.text("pathParamPrefix").into_iter();
                *slot(&mut one, prefix.chain(["path"])) = path_parameters(folder, file_name(path));
                if git["values"].is_object() {
                    one["values"] = self.filler.fill(&git["values"], &one);
                }
                all.push(one);
            }
        }
        Ok(all)
    }
}

fn list(options: &Value) -> Result<Vec<Value>, String> {
    let mut all = options.items("elements").to_vec();
    if let Some(text) = options.text("elementsYaml") {
        let more = waitknot::read_values(text, "").ok().and_then(|mut documents| documents.pop());
        all.extend(
            more.as_ref()
                .and_then(Value::as_array)
                .ok_or("its elementsYaml is not evaluated")?
                .clone(),
        );
    }
    all.retain(Value::is_object);
    Ok(all)
}

/// `None` if the Secret is encrypted.
fn registered(secret: &Object) -> Option<Value> {
    let text = |key| secret.at("stringData").text(key).filter(|text| !text.starts_with("ENC["));
    let (name, metadata) = (text("name")?, secret.at("metadata"));
    Some(json!({
        "name": name, "nameNormalized": normalised(name), "server": text("server")?,
        "project": text("project").unwrap_or_default(),
        "metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]},
    }))
}

/// A selector sees parameters as labels, with dots between their keys.
fn flattened(parameters: &Value) -> Labels {
    let mut labels = Map::new();
    let mut pending = vec![(String::new(), parameters)];
    while let Some((path, value)) = pending.pop() {
        let inner = value.as_object().into_iter().flatten();
        pending.extend(inner.map(|(key, inner)| (format!("{path}.{key}"), inner)));
        // The older syntax calls `path.path` just `path`.
        let names =
            [path.trim_start_matches('.'), path.trim_start_matches('.').trim_end_matches(".path")];
        labels.extend(
            names.into_iter().filter_map(|name| Some((name.to_owned(), scalar(value)?.into()))),
        );
    }
    Labels::new(
        &labels.into(),
        if parameters[IS_PARTIAL] == true { Others::Unknown } else { Others::Absent },
    )
}

fn path_parameters(folder: &Path, file: &str) -> Value {
    let path = folder.to_string_lossy();
    json!({
        "path": path,
        "segments": path.split('/').collect::<Vec<_>>(),
        "basename": file_name(folder),
        "basenameNormalized": normalised(file_name(folder)),
        "filename": file,
        "filenameNormalized": normalised(file),
    })
}
