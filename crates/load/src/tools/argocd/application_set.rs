//! The Applications that an ApplicationSet generates from lists and from this repository.

use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::Glob;
use serde_json::{Value, json};
use waitknot::{Gap, GapKind, Object};

use super::Application;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Profile, Use};
use crate::repository::cluster::Cluster;
use crate::repository::documents::file_name;
use crate::repository::edits::map_strings;
use crate::repository::edits::merge;
use crate::repository::edits::slot;
use crate::repository::sources::Sources;
use crate::repository::tree::{glob, walk};
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::json::scalar;
use waitknot_object::kinds::APPLICATION;
use waitknot_object::kinds::APPLICATION_SET;

/// A matrix multiplies. Beyond this it is not worth building.
const MOST_APPLICATIONS: usize = 5_000;
/// The fields of a generated Application that findings point at.
const LOCATED: [&str; 5] = ["metadata", "spec", "spec.source", "spec.sources", "spec.syncPolicy"];

pub struct ApplicationSet;

impl Builder for ApplicationSet {
    /// No sync waits for what it generates.
    fn profile(&self) -> Profile {
        Profile { kind: APPLICATION_SET, leads: true, needs_entry: false, applies: false }
    }

    fn unseen_inputs(&self, _: &Cluster<'_>, _: &Object) -> usize {
        0
    }

    fn build(&self, cluster: &Cluster<'_>, set: &Object) -> Result<Build> {
        Ok(expand(cluster.repository, set))
    }

    fn targets(&self, repository: &Repository, set: &Object) -> Vec<PathBuf> {
        expand(repository, set)
            .objects
            .iter()
            .flat_map(|made| Application.targets(repository, made))
            .collect()
    }

    fn uses(&self, _: &Sources, set: &Object) -> Vec<Use> {
        super::git_uses(set)
    }

    fn has_remote_chart(&self, _: &Object) -> bool {
        false
    }

    fn chart_names<'o>(&self, _: &'o Object) -> Vec<&'o str> {
        Vec::new()
    }

    fn decryption_key(&self, _: &Object) -> Option<Id> {
        None
    }
}

/// Each Git generator, with each folder that it looks in.
pub fn git_uses(set: &Object) -> Vec<(&Value, Option<&str>)> {
    let generators = set.items("spec.generators").iter();
    let generators = generators
        .flat_map(|generator| generator.items("matrix.generators").iter().chain([generator]));
    let mut uses = Vec::new();
    for git in generators.map(|generator| &generator["git"]) {
        let folders = git
            .items("directories")
            .iter()
            .filter(|rule| rule["exclude"] != true)
            .map(|rule| rule.text("path"));
        let of_files =
            git.items("files").iter().map(|rule| Some(rule.text("path")?.rsplit_once('/')?.0));
        uses.extend(folders.chain(of_files).map(|path| (git, path)));
    }
    uses
}

fn expand(repository: &Repository, set: &Object) -> Build {
    let mut build = Build::default();
    if set.text("spec.templatePatch").is_some() {
        return Build::gap(
            GapKind::Unsupported,
            format!("{set} was not expanded: it has a templatePatch"),
        );
    }
    for generator in set.items("spec.generators") {
        let mut template = set.at("spec.template").clone();
        let own_templates =
            generator.as_object().into_iter().flatten().map(|(_, options)| &options["template"]);
        own_templates.filter(|own| own.is_object()).for_each(|own| merge(&mut template, own));
        match parameters(repository, set, generator) {
            Ok(all) => build.objects.extend(
                all.iter().filter_map(|parameters| application(set, &template, parameters)),
            ),
            Err(cause) => build
                .gaps
                .push(Gap::new(GapKind::Unsupported, format!("{set} was not expanded: {cause}"))),
        }
    }
    build
}

fn application(set: &Object, template: &Value, parameters: &Value) -> Option<Object> {
    let mut json = map_strings(template, &|text| fill(text, parameters).into());
    *slot(&mut json, ["apiVersion"]) = set.at("apiVersion").clone();
    *slot(&mut json, ["kind"]) = APPLICATION.1.into();
    *slot(&mut json, ["metadata", "namespace"]) = set.namespace().into();
    let line = |field: &str| set.locate(&format!("spec.template.{field}")).line;
    let lines = [""].into_iter().chain(LOCATED).filter_map(|field| Some((field, line(field)?)));
    Some(Object::new(json)?.written_in(&set.locate("").file.unwrap_or_default(), lines))
}

/// One map for each Application.
fn parameters(
    repository: &Repository,
    set: &Object,
    generator: &Value,
) -> Result<Vec<Value>, String> {
    if generator["selector"].is_object() {
        return Err("a generator has a selector".into());
    }
    let Some((kind, options)) = generator.as_object().and_then(|fields| fields.iter().next())
    else {
        return Ok(Vec::new());
    };
    match (kind.as_str(), options.items("generators")) {
        ("list", _) if options["elementsYaml"].is_null() => Ok(options.items("elements").to_vec()),
        ("git", _) => from_git(repository, set, options),
        // Only the cluster knows them. One stands for all, and what it would fill in stays a template.
        ("clusters", _) => Ok(vec![json!({"values": options["values"]})]),
        ("matrix", [first, second]) => {
            let mut all = Vec::new();
            for outer in parameters(repository, set, first)? {
                let second = map_strings(second, &|text| fill(text, &outer).into());
                for mut inner in parameters(repository, set, &second)? {
                    merge(&mut inner, &outer);
                    all.push(inner);
                }
                if all.len() > MOST_APPLICATIONS {
                    return Err(format!("it makes more than {MOST_APPLICATIONS} Applications"));
                }
            }
            Ok(all)
        }
        _ => Err(format!("its {kind} generator is not evaluated")),
    }
}

fn from_git(repository: &Repository, set: &Object, git: &Value) -> Result<Vec<Value>, String> {
    let tree = super::tree(repository, set, git)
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
    for entry in walk(&tree.root, |_| true).filter(|entry| entry.file_type().is_dir() == of_folders)
    {
        let path = entry.path().strip_prefix(&tree.root).unwrap_or(entry.path());
        if !included.iter().any(|rule| rule.is_match(path))
            || excluded.iter().any(|rule| rule.is_match(path))
        {
            continue;
        }
        let (folder, contents) = match tree.resolve(&tree.root, path).filter(|file| file.is_file())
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
                one["values"] = map_strings(&git["values"], &|text| fill(text, &one).into());
            }
            all.push(one);
        }
    }
    Ok(all)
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

fn normalised(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
        .trim_matches(['-', '.'])
        .to_owned()
}

/// Fills in the plain parameters of either template syntax. Any other action stays, and counts as unresolved.
fn fill(text: &str, parameters: &Value) -> String {
    let mut parts = text.split("{{");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_once("}}")
            .and_then(|(action, rest)| Some(evaluate(action, parameters)? + rest))
        {
            Some(done) => filled.push_str(&done),
            None => filled.extend(["{{", part]),
        }
    }
    filled
}

fn evaluate(action: &str, parameters: &Value) -> Option<String> {
    let mut stages = action
        .trim_matches(['-', ' '])
        .split('|')
        .map(|stage| stage.split_whitespace().collect::<Vec<_>>());
    let value = match stages.next()?[..] {
        [name] => parameter(name, parameters),
        ["index", name, key] => parameter(&format!("{name}.{}", key.trim_matches('"')), parameters),
        _ => None,
    };
    stages.try_fold(value?, |value, stage| match stage[..] {
        ["lower"] => Some(value.to_lowercase()),
        ["normalize"] => Some(normalised(&value)),
        ["replace", old, new] => Some(value.replace(old.trim_matches('"'), new.trim_matches('"'))),
        ["default", _] if !value.is_empty() => Some(value),
        _ => None,
    })
}

fn parameter(name: &str, parameters: &Value) -> Option<String> {
    // The older syntax writes `path[0]` for a segment, and `path` for the whole.
    let name = name.trim_start_matches('.').replace('[', ".segments.").replace(']', "");
    let step = |value: &'_ Value, key: &str| {
        key.parse::<usize>().map_or(&value[key], |index| &value[index]).clone()
    };
    let value = parameters.get(&name).cloned().unwrap_or_else(|| {
        name.split('.').fold(parameters.clone(), |value, key| step(&value, key))
    });
    scalar(&value).or_else(|| scalar(&value["path"]))
}
