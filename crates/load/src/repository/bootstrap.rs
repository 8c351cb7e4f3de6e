//! What a repository installs by hand before its installer runs: helmfiles, and the manifests and scripts of its
//! bootstrap. Taking too much for installed can hide a finding, but never causes one.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};
use waitknot::{GapKind, Object};
use walkdir::{DirEntry, WalkDir};

use super::Repository;
use super::documents::file_name;
use super::kustomize::is_file_name;
use super::survey::Survey;
use super::tree::has_extension;
use crate::Exclusions;
use crate::tools::{self, terraform};
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::json::is_unresolved;
use waitknot_object::kinds::CONFIG_MAP;
use waitknot_object::kinds::CRD;
use waitknot_object::kinds::Kind;
use waitknot_object::kinds::NAMESPACE;
use waitknot_object::kinds::SECRET;

/// Such files lie near the top.
const MAX_DEPTH: usize = 8;

/// What installers wait for, and people therefore make first.
const AWAITED: [Kind<'static>; 4] = [SECRET, CONFIG_MAP, NAMESPACE, CRD];

#[derive(Default)]
pub struct Bootstrap {
    pub charts: BTreeSet<String>,
    /// What its scripts speak of.
    words: HashSet<String>,
    named_files: HashSet<String>,
    /// The Secrets and the like that others wait for.
    pub objects: Vec<Object>,
    /// An installer that others can depend on is applied by hand too.
    pub has_installers: bool,
    pub files: HashSet<PathBuf>,
}

impl Bootstrap {
    /// `built` are the files that installers apply, whatever their folder is called.
    pub(super) fn find(
        repository: &Repository,
        survey: &Survey,
        roots: &BTreeSet<PathBuf>,
        built: &HashSet<PathBuf>,
    ) -> Result<Self> {
        let (mut bootstrap, mut folders) = (Self::default(), Vec::new());
        for root in roots {
            // Task runners keep their scripts in hidden folders.
            let is_own = |entry: &DirEntry| {
                !matches!(file_name(entry.path()), ".git" | ".terraform" | ".venv" | "node_modules")
            };
            for entry in WalkDir::new(root)
                .min_depth(1)
                .max_depth(MAX_DEPTH)
                .into_iter()
                .filter_entry(is_own)
                .flatten()
            {
                let path = entry.path();
                let place =
                    path.strip_prefix(root).unwrap_or(path).to_string_lossy().to_lowercase();
                let is_hidden = place.split('/').any(|part| part.starts_with('.'));
                if entry.file_type().is_dir() && file_name(path).contains("bootstrap") && !is_hidden
                {
                    folders.push(path.to_owned());
                } else if entry.file_type().is_file() && !built.contains(path) {
                    bootstrap.add_file(repository, path, &place);
                }
            }
        }
        survey.modules.iter().for_each(|folder| bootstrap.add_modules(folder));
        // What is not checked is installed all the same.
        let survey = Survey::of_all(&folders, &repository.documents);
        for unit in survey.units(&repository.disk, &repository.documents, built) {
            let build = repository.read(&unit)?;
            let is_excluded = build.gaps.iter().any(|gap| gap.kind == GapKind::Excluded);
            let objects =
                if is_excluded { unit.documents(&repository.documents) } else { build.objects };
            // What cannot be read here is often a template. It is left to be reported as a stray.
            if build.faults.is_empty() && build.gaps.iter().all(|gap| !gap.kind.is_failure()) {
                bootstrap.files.extend(unit.files);
            }
            bootstrap.has_installers |= objects.iter().any(tools::needs_entry);
            bootstrap
                .objects
                .extend(objects.into_iter().filter(|object| object.id.is_any(&AWAITED)));
        }
        Ok(bootstrap)
    }

    /// Terraform makes the cluster, and with it what the installers need first.
    fn add_modules(&mut self, folder: &Path) {
        let mut install = waitknot::Install::default();
        terraform::load_modules(folder, &Default::default(), &Exclusions::default(), &mut install);
        self.has_installers |= install.objects().iter().any(tools::needs_entry);
        let awaited = install.objects().iter().filter(|object| object.id.is_any(&AWAITED));
        let by_hand = |object: &Object| {
            let mut copy = object.clone();
            copy.installer = None;
            copy
        };
        self.objects.extend(awaited.map(by_hand));
    }

    /// `place` is its path within the repository.
    fn add_file(&mut self, repository: &Repository, path: &Path, place: &str) {
        let text = || repository.documents.text(path).unwrap_or_default();
        let is_yaml = has_extension(path, &["yaml", "yml"]);
        let is_template = has_extension(path, &["j2", "tmpl", "tpl"]);
        let is_script = || match is_yaml {
            true => {
                repository.documents.objects(path).is_ok_and(|objects| objects.is_empty())
                    && !is_file_name(file_name(path))
            }
            false => {
                path.extension().is_none()
                    || has_extension(path, &["sh", "bash", "just", "mk", "nu", "py", "tf"])
            }
        };
        if place.contains("helmfile") && (is_yaml || has_extension(path, &["gotmpl"])) {
            self.charts.extend(releases(&text()));
            self.files.insert(path.to_owned());
        } else if place.contains("bootstrap") && is_template {
            self.objects.extend(templated_secrets(&text()));
        } else if place.contains("bootstrap") && is_script() {
            text().lines().for_each(|line| self.add_command(line));
        } else if (is_yaml || is_template) && place.split('/').any(|part| part == "talos") {
            // The machines apply manifests as they start, from files and from URLs.
            self.words.extend(words(place));
            text()
                .lines()
                .filter(|line| line.trim_start_matches([' ', '-', '"']).starts_with("https://"))
                .for_each(|line| self.add_command(line));
        } else if place.split('/').any(|part| matches!(part, "ansible" | "playbooks" | "roles")) {
            // A role or a task file is named after what it installs.
            if is_yaml || has_extension(path, &["j2"]) {
                self.words.extend(words(place));
                let text = text();
                let installs =
                    text.lines().filter(|line| line.contains("chart") || line.contains("://"));
                installs.for_each(|line| self.add_command(line));
            }
        } else if has_extension(path, &["tf"]) {
            self.words.extend(
                text()
                    .lines()
                    .filter(|line| line.trim_start().starts_with("chart "))
                    .flat_map(words),
            );
        }
    }

    fn add_command(&mut self, line: &str) {
        let code = line.split('#').next().unwrap_or(line);
        self.words.extend(words(code));
        let arguments: Vec<&str> =
            code.split([' ', '/', '"', '\'']).filter(|word| !word.is_empty()).collect();
        self.named_files.extend(
            arguments.iter().filter(|word| word.contains(".y")).map(|&word| word.to_owned()),
        );
        for command in arguments.windows(3) {
            if let ["create", "namespace" | "ns", name] = command {
                self.objects.extend(Object::new(
                    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
                ));
            }
        }
        let urls = code.split([' ', '"', '\'']).filter(|word| word.starts_with("https://"));
        let manifests = urls.filter(|url| url.contains(".y") || url.contains("ref="));
        self.objects.extend(manifests.map(waitknot::remote_base));
        // CRDs from a project's URL are those of its chart, or of the chart that holds only them.
        if code.contains("://") && code.contains("crd") {
            self.charts.extend(words(code).flat_map(|word| [format!("{word}-crds"), word]));
        }
    }

    /// Copies of those of a cluster's Secrets and the like whose file a script applies by hand.
    pub fn applied_first(&self, objects: &[Object]) -> Vec<Object> {
        let is_named = |object: &&Object| {
            object.id.is_any(&AWAITED)
                && object
                    .locate("")
                    .file
                    .is_some_and(|file| self.named_files.contains(file_name(Path::new(&file))))
        };
        let copy = |object: &Object| {
            Some(
                Object::new(object.json().clone())?
                    .defaulted_to(object.namespace())
                    .written_as(object),
            )
        };
        objects.iter().filter(is_named).filter_map(copy).collect()
    }

    /// The charts, and those of a cluster's releases that a script names.
    pub fn installed<'a>(&'a self, objects: &'a [Object]) -> impl Iterator<Item = String> + 'a {
        let names = objects
            .iter()
            .filter_map(|object| Some(tools::builder(object)?.chart_names(object)))
            .flatten();
        self.charts
            .iter()
            .cloned()
            .chain(names.filter(|name| self.words.contains(*name)).map(str::to_owned))
    }
}

/// The Secrets of a template that is filled in and applied by hand. Their keys are known, and their values are not.
fn templated_secrets(template: &str) -> Vec<Object> {
    let plain =
        |line: &str| match (line.contains("{{") || line.contains("{%"), line.split_once(": ")) {
            (false, _) => format!("{line}\n"),
            (true, Some((key, _))) if !key.contains('{') => format!("{key}: ${{unknown}}\n"),
            (true, _) => String::new(),
        };
    let text: String = template.lines().map(plain).collect();
    let objects = text
        .split("\n---")
        .flat_map(|document| waitknot::read_objects(document, "").unwrap_or_default());
    let without_values = |secret: Object| {
        let keys = secret.entries("data").chain(secret.entries("stringData"));
        let data: Map<String, Value> =
            keys.map(|(key, _)| (key.clone(), "${unknown}".into())).collect();
        let metadata =
            json!({"name": secret.name(), "namespace": secret.text("metadata.namespace")?});
        Object::new(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}),
        )
    };
    objects.filter(|object| object.is(SECRET)).filter_map(without_values).collect()
}

fn words(line: &str) -> impl Iterator<Item = String> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').map(str::to_owned)
}

/// The names of a helmfile's releases and of their charts. It is read by line, as most are templates and not YAML.
fn releases(text: &str) -> Vec<String> {
    let mut releases: Vec<Vec<(&str, &str)>> = Vec::new();
    let (mut is_inside, mut margin) = (false, None);
    for line in text.lines().map(|line| line.split(" #").next().unwrap_or(line).trim_end()) {
        if line.starts_with(|c: char| c.is_ascii_alphabetic()) {
            (is_inside, margin) = (line == "releases:", None);
        }
        let field = line.trim_start_matches([' ', '-']);
        let Some((key, value)) =
            field.split_once(':').filter(|_| is_inside && !field.starts_with(['#', '{']))
        else {
            continue;
        };
        let (indent, starts_item) = (line.len() - field.len(), line.trim_start().starts_with('-'));
        if indent == 0 || *margin.get_or_insert(indent) != indent {
            continue;
        }
        if starts_item || releases.is_empty() {
            releases.push(Vec::new());
        }
        releases
            .last_mut()
            .into_iter()
            .for_each(|release| release.push((key, value.trim().trim_matches(['"', '\'']))));
    }
    let installed =
        releases.into_iter().filter(|release| !release.contains(&("installed", "false"))).flatten();
    let names =
        installed.filter(|(key, value)| matches!(*key, "name" | "chart") && !is_unresolved(value));
    names
        .filter_map(|(_, value)| {
            Some(value.rsplit('/').next()?.split([':', '@']).next()?.to_owned())
        })
        .collect()
}

/// A decryption key that is stored encrypted is a backup: nothing could apply it without having it.
pub fn drop_encrypted_keys(objects: &mut Vec<Object>) {
    let keys: HashSet<Id> =
        objects.iter().filter_map(|user| tools::builder(user)?.decryption_key(user)).collect();
    objects.retain(|object| *object.at("sops") == Value::Null || !keys.contains(&*object.id));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_templated_helmfile_gives_its_releases_and_charts() {
        let text = "
repositories:
  - name: mirror
releases:
  - name: network # first
    chart: oci://registry.example.org/charts/mesh
    set:
      - name: replicas
{{ if .Values.dns }}
  - chart: '{{ .Values.dnsChart }}'
    name: dns
{{ end }}
  - name: old
    installed: false
";
        assert_eq!(super::releases(text), ["network", "mesh", "dns"]);
    }
}
