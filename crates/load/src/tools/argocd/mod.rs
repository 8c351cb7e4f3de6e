//! Builds an Application's sources as Argo CD's repository server would.

pub mod application_set;
pub mod charted;
mod helm;
mod roots;
mod variables;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::Glob;
use serde_json::{Map, Value, json};
use waitknot::{Gap, GapKind, Object, Plugin};

use crate::fetch::git::Revision;
use crate::fetch::oci::Artifact;
use crate::repository::Repository;
use crate::repository::build::Build;
use crate::repository::builder::{Builder, Entry, Layout, Profile, Root, Use, Written};
use crate::repository::cluster::Cluster;
use crate::repository::edits::merge;
use crate::repository::kustomize;
use crate::repository::missing::Missing;
use crate::repository::sources::Sources;
use crate::repository::strays::has_kind;
use crate::repository::survey::Survey;
use crate::repository::tree::{Tree, has_extension, is_miscased, walk};
use crate::tools::helm::is_chart;
use crate::unparsed::Unparsed;
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::kinds::APPLICATION_SET;
use waitknot_object::kinds::{APPLICATION, CONFIG_MAP};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const OVERRIDES_FILE: &str = ".argocd-source.yaml";
const SKIP_MARK: &str = "+argocd:skip-file-rendering";

pub struct ArgoCd;

/// Any Application may be the one that was applied by hand, so none is an entry point by its looks.
impl Layout for ArgoCd {
    fn entries(&self, _: &Repository, _: &Written, _: &[PathBuf]) -> Vec<Entry> {
        Vec::new()
    }

    fn roots(&self, repository: &Repository, survey: &Survey) -> Vec<Root> {
        roots::find(repository, &survey.charts)
    }

    fn entry_at(&self, _: &Repository, _: &Written, _: &Path) -> Option<Entry> {
        None
    }

    fn may_be_entry(&self, _: &Path, text: &str) -> bool {
        text.contains("argoproj.io/")
            && (has_kind(text, APPLICATION.1) || has_kind(text, APPLICATION_SET.1))
    }

    fn named_source(&self, _: &Object) -> Option<Option<(String, String)>> {
        None
    }

    fn is_settings(&self, object: &Object) -> bool {
        object.is(CONFIG_MAP) && object.name() == "argocd-cm"
    }

    /// Nothing depends on an Application by name.
    fn may_hide_installers(&self, _: &Cluster<'_>, _: &Object) -> bool {
        false
    }
}

pub struct Application;

impl Builder for Application {
    fn profile(&self) -> Profile {
        Profile { kind: APPLICATION, leads: true, needs_entry: false, applies: true }
    }

    fn unseen_inputs(&self, _: &Cluster<'_>, _: &Object) -> usize {
        0
    }

    fn build(&self, cluster: &Cluster<'_>, application: &Object) -> Result<Build> {
        build(cluster.repository, application)
    }

    fn targets(&self, repository: &Repository, application: &Object) -> Vec<PathBuf> {
        let of_source = |source: &Value| {
            let tree = tree(repository, application, source)?;
            Some(repository.inputs_of(&tree, tree.folder(source.text("path")?)?))
        };
        sources(application.at("spec")).iter().filter_map(of_source).flatten().collect()
    }

    fn uses(&self, _: &Sources, application: &Object) -> Vec<Use> {
        git_uses(application)
    }

    fn has_remote_chart(&self, application: &Object) -> bool {
        sources(application.at("spec")).iter().any(|source| source.text("chart").is_some())
    }

    fn chart_names<'o>(&self, application: &'o Object) -> Vec<&'o str> {
        [application.name()].into_iter().chain(application.text("spec.source.chart")).collect()
    }

    fn decryption_key(&self, _: &Object) -> Option<Id> {
        None
    }
}

/// `sources` wins over `source`.
pub fn sources(spec: &Value) -> &[Value] {
    match spec.items("sources") {
        [] if spec["source"].is_object() => std::slice::from_ref(&spec["source"]),
        several => several,
    }
}

/// Of a source, or of a Git generator.
pub fn revision(source: &Value) -> &str {
    source
        .text("targetRevision")
        .or(source.text("revision"))
        .unwrap_or_default()
        .trim_start_matches("refs/heads/")
}

/// Each place where an Application or an ApplicationSet names a Git repository, with a path that it wants from it.
fn git_uses(object: &Object) -> Vec<Use> {
    let spec = object.at(if object.is(APPLICATION_SET) { "spec.template.spec" } else { "spec" });
    let mut uses = Vec::new();
    for source in sources(spec).iter().filter(|source| source["chart"].is_null()) {
        uses.push((source, source.text("path")));
        // A source that only lends files is known by their folders.
        let lent = sources(spec)
            .iter()
            .flat_map(|other| other.strings("helm.valueFiles"))
            .filter_map(|file| {
                Some(file.strip_prefix('$')?.strip_prefix(source.text("ref")?)?.rsplit_once('/')?.0)
            });
        uses.extend(lent.map(|folder| (source, Some(folder))));
    }
    uses.extend(application_set::git_uses(object));
    let as_use = |(source, path): (&Value, Option<&str>)| {
        let url = source.text("repoURL")?.to_owned();
        Some(Use { url, revision: revision(source).to_owned(), path: path.map(str::to_owned) })
    };
    uses.into_iter().filter_map(as_use).collect()
}

/// The files at a source's URL, if they are here.
pub fn tree(repository: &Repository, user: &Object, source: &Value) -> Option<Tree> {
    let url = source.text("repoURL")?;
    let root =
        repository.sources.root_of(url, revision(source)).or_else(|| folder_beside(user, url));
    root.map(|root| Tree::checkout(&root))
}

/// The same, or else what can be fetched.
fn tree_anywhere(
    repository: &Repository,
    user: &Object,
    source: &Value,
) -> Result<Option<Tree>, Gap> {
    if let Some(tree) = tree(repository, user, source) {
        return Ok(Some(tree));
    }
    let (url, revision) = (source.text("repoURL").unwrap_or_default(), revision(source));
    let root = match url.starts_with("oci://") {
        true => repository.fetch(
            &Artifact { url, revision, media_type: None, is_plain_http: false },
            url,
            revision,
        ),
        false => repository.fetch(&Revision { url, revision }, url, revision),
    };
    Ok(root?.map(|root| Tree::checkout(&root)))
}

/// Local installers give a scheme of their own to a folder beside the Application's file.
fn folder_beside(user: &Object, url: &str) -> Option<PathBuf> {
    let is_remote = |scheme: &str| {
        ["http", "git", "ssh", "oci", "file"].iter().any(|known| scheme.starts_with(known))
    };
    let (_, path) = url.split_once("://").filter(|(scheme, _)| !is_remote(scheme))?;
    let file = Path::new(&user.locate("").file?).canonicalize().ok()?;
    Tree::checkout(file.parent()?).folder(path)
}

fn build(repository: &Repository, application: &Object) -> Result<Build> {
    let (mut build, mut lacks_chart) = (Build::default(), false);
    if let Some(chart) = application.annotation(charted::IS_ESTIMATE) {
        let message = format!("{application} is known only from the values of the chart {chart}");
        build.elsewhere.push(Gap::new(GapKind::Remote, message));
    }
    for source in sources(application.at("spec")) {
        let mut part =
            build_source(repository, application, &variables::filled(application, source))?;
        lacks_chart |= source.text("chart").is_some() && part.charts.is_empty();
        if let Some(namespace) = application.text("spec.destination.namespace") {
            part.objects =
                part.objects.into_iter().map(|object| object.defaulted_to(namespace)).collect();
        }
        // Of two sources with the same object, the later one wins. A generated name is no object's.
        let named = part.objects.iter().filter(|new| !new.at("metadata.name").is_null());
        let later: HashSet<&Id> = named.map(|new| &*new.id).collect();
        build.objects.retain(|old| !later.contains(&*old.id));
        build.absorb(part);
    }
    let sources = || sources(application.at("spec")).iter();
    let mut build = build.of_installer(application, || {
        sources().all(|source| is_sure(repository, application, source))
    });
    if build.is_complete() && !lacks_chart && sources().next().is_some() {
        build.outcomes.read.push(application.clone());
    } else if build.is_complete() && !build.objects.is_empty() {
        build.outcomes.partly_read += 1;
    }
    Ok(build)
}

/// Whether Argo CD gets just what waitknot does from a source, so that a build that fails here fails in the cluster.
fn is_sure(repository: &Repository, application: &Object, source: &Value) -> bool {
    // Argo CD fills in variables such as $ARGOCD_APP_NAME.
    let has_variables = ["helm", "kustomize"].iter().any(|tool| {
        let options = source[tool].to_string();
        options.contains("$ARGOCD_") || options.contains("${")
    });
    let known = &repository.sources;
    let is_here = source.text("repoURL").is_some_and(|url| known.is_remote(url))
        && known.has_all_of(revision(source));
    let is_elsewhere = source.text("chart").is_some()
        || matches!(tree_anywhere(repository, application, source), Ok(None));
    let is_as_written =
        source["plugin"].is_null() && application.annotation(charted::IS_ESTIMATE).is_none();
    !has_variables && is_as_written && (is_here || is_elsewhere)
}

fn build_source(repository: &Repository, application: &Object, source: &Value) -> Result<Build> {
    let unbuilt = |cause: &str| format!("{application} was not built: {cause}");
    if source.text("chart").is_some() {
        return Ok(helm::build_remote(repository, application, source));
    }
    if source.text("ref").is_some() && source.text("path").is_none() {
        return Ok(Build::default());
    }
    let path = source.text("path").unwrap_or(".");
    let tree = match tree_anywhere(repository, application, source) {
        Ok(Some(tree)) => tree,
        absent => {
            let cause = absent
                .err()
                .unwrap_or_else(|| Gap::new(GapKind::Remote, "its source is not this checkout"));
            let url = format!("{}/{path}", source.text("repoURL").unwrap_or_default());
            let gap = Gap::new(cause.kind, unbuilt(&cause.message));
            return Ok(Build::remote(&url, gap, |base| base.written_as(application)));
        }
    };
    let Some(folder) = tree.folder(path) else {
        let field = if application.items("spec.sources").is_empty() {
            "spec.source.path"
        } else {
            "spec.sources"
        };
        let missing =
            Missing { installer: application, field, what: "folder", folder: &tree.root, path };
        return Ok(missing.build(&tree, &repository.documents));
    };
    if let Some(gap) = repository.documents.excluded(&folder) {
        return Ok(Build::left_out(gap));
    }
    let mut source = source.clone();
    for name in [OVERRIDES_FILE.to_owned(), format!(".argocd-source-{}.yaml", application.name())] {
        let overrides =
            tree.resolve(&folder, name).and_then(|file| repository.documents.values(&file).ok());
        overrides
            .iter()
            .flatten()
            .filter(|fields| fields.is_object())
            .for_each(|fields| merge(&mut source, fields));
    }

    // The controller drops the options of a tool if they are all at their zero values.
    let is_set = |tool: &str| source.entries(tool).any(|(_, value)| !is_zero(value));
    let may_guess = !["helm", "kustomize", "directory"].into_iter().any(is_set);
    let plugins = &repository.options.plugins;
    let plugin = source["plugin"].is_object().then(|| {
        source.text("plugin.name").and_then(|name| plugins.get(name)).or(plugins.get("*")).copied()
    });
    let may_be = |tool| plugin.is_none_or(|plugin| plugin == Some(tool));
    if plugin == Some(None) {
        Ok(Build::gap(
            GapKind::Unsupported,
            unbuilt("a plugin builds it, and the plugins setting does not name that"),
        ))
    } else if is_chart(&folder) && (is_set("helm") || may_guess) && may_be(Plugin::Helm) {
        Ok(helm::build_local(repository, application, &source, &tree, &folder))
    } else if kustomize::file_in(&folder).is_some()
        && !is_set("directory")
        && may_be(Plugin::Kustomize)
    {
        let mut edits = edits(&source["kustomize"]);
        if let (true, Some(components)) = (
            source.flag("kustomize.ignoreMissingComponents"),
            edits.get_mut("components").and_then(Value::as_array_mut),
        ) {
            components.retain(|one| {
                one.as_str().is_none_or(|path| path.contains("://") || folder.join(path).exists())
            });
        }
        let mut build =
            repository.build_overlay(&tree, &folder, &edits, kustomize::When::WithOthers)?;
        build.refuse_doubled_keys();
        Ok(build)
    } else {
        Ok(read_directory(repository, &tree, &folder, &source["directory"]))
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_zero),
        Value::Array(items) => items.is_empty(),
        _ => value.is_null() || value == false || value == "",
    }
}

/// What the options of a kustomize source add to the kustomization file.
fn edits(options: &Value) -> Value {
    let passed_on =
        ["namePrefix", "nameSuffix", "namespace", "commonAnnotations", "patches", "components"];
    let mut edits: Map<String, Value> = passed_on
        .into_iter()
        .filter(|field| !options[field].is_null())
        .map(|field| (field.into(), options[field].clone()))
        .collect();
    if options["commonLabels"].is_object() {
        let in_selectors = options["labelWithoutSelector"] != true;
        edits.insert(
            "labels".into(),
            json!([{"pairs": options["commonLabels"], "includeSelectors": in_selectors}]),
        );
    }
    let count = |replicas: &Value| {
        replicas["count"].as_u64().or_else(|| replicas.text("count")?.parse().ok())
    };
    let replicas = options
        .items("replicas")
        .iter()
        .filter_map(|one| Some(json!({"name": one["name"], "count": count(one)?})));
    edits.insert("replicas".into(), replicas.collect());
    // Only an image's name says what software it is, so tags are left as they are.
    let renamed = options.strings("images").filter_map(|image| image.split_once('=')).map(|(old, new)| {
        let new = new.split('@').next().unwrap_or(new);
        json!({"name": old, "newName": new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(new, |(name, _)| name)})
    });
    edits.insert("images".into(), renamed.collect());
    edits.into()
}

fn read_directory(repository: &Repository, tree: &Tree, folder: &Path, options: &Value) -> Build {
    let documents = &repository.documents;
    // In Argo CD's patterns `**` is any run of characters, as `*` is, so the slash after it must be there.
    let pattern =
        |field| Some(Glob::new(&options.text(field)?.replace("**", "*")).ok()?.compile_matcher());
    let (include, exclude) = (pattern("include"), pattern("exclude"));
    let mut build = Build::default();
    for entry in walk(folder, |entry| entry.depth() == 1 || options["recurse"] == true) {
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let is_chosen = include.as_ref().is_none_or(|pattern| pattern.is_match(name))
            && !exclude.as_ref().is_some_and(|pattern| pattern.is_match(name));
        let Some(file) = tree.resolve(folder, name).filter(|file| is_chosen && file.is_file())
        else {
            continue;
        };
        if has_extension(name, &["jsonnet"]) {
            build.gaps.push(Gap::new(
                GapKind::Unsupported,
                format!("{} is Jsonnet, which is not evaluated", documents.name(&file)),
            ));
        } else if is_miscased(name, &EXTENSIONS) {
            build.pass_over_miscased(&file, "Argo CD", documents);
        } else if has_extension(name, &EXTENSIONS)
            && !kustomize::is_file_name(&name.to_string_lossy())
        {
            let is_skipped = documents.text(&file).is_ok_and(|text| text.contains(SKIP_MARK));
            // Argo CD passes over YAML that does not parse, unless it looks like a manifest.
            let is_foreign =
                || documents.objects(&file).is_err() && Unparsed::of(&file) == Unparsed::Foreign;
            if is_skipped || (!has_extension(name, &["json"]) && is_foreign()) {
                build.files.push(file);
            } else {
                build.read(file, documents);
            }
        }
    }
    build
}
