//! From an entry under `releases` to the object that the analysis takes for it.

use serde_json::{Value, json};
use waitknot::{Gap, GapKind, Object, Template};
use waitknot_object::json::scalar;
use waitknot_object::kinds::HELMFILE_RELEASE;
use waitknot_object::{Id, Json};

use super::state::{Reader, State};
use crate::repository::edits::{merge, slot};
use crate::tools::helm::is_chart;

/// What a release takes from `helmDefaults`.
const DEFAULTS: [&str; 8] = [
    "wait",
    "waitForJobs",
    "atomic",
    "createNamespace",
    "kubeContext",
    "postRenderer",
    "skipCRDs",
    "rollbackOnFailure",
];
const PATCHES: [&str; 5] =
    ["strategicMergePatches", "jsonPatches", "transformers", "postRenderer", "dependencies"];
/// These end templates that inherit from each other.
const MAX_INHERITANCE: usize = 4;
const MOST_PARENTS: usize = 8;

pub(super) fn add_all(reader: &mut Reader<'_>, state: &State) {
    let text = reader.text(&state.file).unwrap_or_default();
    let mut own = Vec::new();
    for entry in state.fields.items("releases") {
        let entry = inherited(entry, &state.fields["templates"], 0);
        match object(reader, state, &entry) {
            Ok(None) => {}
            Ok(Some(release)) => {
                own.push(json!({"name": release.name(), "namespace": release.namespace()}));
                let names_it = |line: &str| {
                    line.split_once("name:")
                        .is_some_and(|(_, rest)| rest.trim().trim_matches('"') == release.name())
                };
                let releases =
                    text.lines().position(|line| line.starts_with("releases:")).unwrap_or_default();
                let line = text
                    .lines()
                    .skip(releases)
                    .position(names_it)
                    .map(|at| ("", (releases + at + 1) as u64));
                let file = reader.name(&state.file);
                reader.build.objects.push(release.written_in(&file, line));
            }
            Err(cause) => {
                let (file, name) =
                    (reader.name(&state.file), entry.text("name").unwrap_or("a release"));
                reader.build.gaps.push(Gap::new(
                    GapKind::Unsupported,
                    format!("{file}: {name} was left out: {cause}"),
                ));
            }
        }
    }
    if !own.is_empty() {
        reader.earlier = own;
    }
}

/// Hooks often apply what the next release needs.
pub(super) fn gap_of_hooks(release: &Object) -> Option<Gap> {
    release
        .flag("hasHooks")
        .then(|| Gap::new(GapKind::Unsupported, format!("the hooks of {release} were not run")))
}

fn inherited(entry: &Value, templates: &Value, depth: usize) -> Value {
    let mut all = json!({});
    let parents =
        entry.items("inherit").iter().filter(|_| depth < MAX_INHERITANCE).take(MOST_PARENTS);
    let layers = parents.map(|parent| {
        let mut fields = inherited(
            &templates[parent.text("template").unwrap_or_default()],
            templates,
            depth + 1,
        );
        parent
            .strings("except")
            .for_each(|key| drop(fields.as_object_mut().map(|fields| fields.remove(key))));
        fields
    });
    for layer in layers.chain([entry.clone()]) {
        for (key, value) in layer.as_object().into_iter().flatten() {
            match (&mut all[key], value) {
                (Value::Array(earlier), Value::Array(more)) => earlier.extend(more.iter().cloned()),
                (earlier, _) => *earlier = value.clone(),
            }
        }
    }
    all
}

/// `None` for one that is not installed.
fn object(
    reader: &mut Reader<'_>,
    state: &State,
    entry: &Value,
) -> Result<Option<Object>, &'static str> {
    const UNKNOWN: &str = "a template in it cannot be evaluated";
    let known =
        json!({"Name": entry["name"], "Namespace": entry["namespace"], "Labels": entry["labels"]});
    let text = |key: &str| match scalar(&entry[key]) {
        Some(text) => reader.render(&text, state, &known).map(Some).ok_or(UNKNOWN),
        None => Ok(None),
    };
    let is_installed = text("installedTemplate")?.or(text("installed")?);
    let is_enabled = entry.text("condition").is_none_or(|path| state.value(path) == true);
    match is_installed.as_deref() {
        Some("true") | None if is_enabled => {}
        Some(Template::UNKNOWN) => return Err(UNKNOWN),
        _ => return Ok(None),
    }
    let (name, chart) =
        (text("name")?.ok_or("it has no name")?, text("chart")?.unwrap_or_default());
    let namespace = text("namespace")?.filter(|it| !it.is_empty()).unwrap_or("default".into());
    let mut fields = json!({"version": text("version")?, "after": reader.earlier});
    for key in DEFAULTS {
        fields[key] = entry.get(key).unwrap_or(&state.fields["helmDefaults"][key]).clone();
    }
    fields["wait"] =
        ["wait", "atomic", "rollbackOnFailure"].iter().any(|key| fields.flag(key)).into();
    fields["isPatched"] =
        PATCHES.iter().any(|key| !entry[key].is_null() || !fields[key].is_null()).into();
    fields["hasHooks"] =
        [entry, &state.fields].iter().any(|holder| !holder.items("hooks").is_empty()).into();
    let needed = |need: &str| {
        let mut parts = need.rsplit('/');
        json!({"name": parts.next(), "namespace": parts.next().unwrap_or(&namespace)})
    };
    fields["needs"] = entry.strings("needs").map(needed).collect();
    merge(&mut fields, &place_of(reader, state, &chart));

    let release =
        json!({"Name": name, "Namespace": namespace, "Chart": chart, "Labels": entry["labels"]});
    let values = values(reader, state, entry, &release);
    fields["hasUnseenValues"] = (values.is_none() || !entry.items("secrets").is_empty()).into();
    fields["values"] = values.unwrap_or_default();
    let mut object = Object::stand_in(Id::new(HELMFILE_RELEASE, &namespace, &name), Value::Null);
    object.set_json(fields);
    Ok(Some(object))
}

/// The chart's name, and its folder or its repository.
fn place_of(reader: &Reader<'_>, state: &State, chart: &str) -> Value {
    let (place, name) = chart.trim_end_matches('/').rsplit_once('/').unwrap_or(("", chart));
    if let Some(folder) = reader.resolve(state.folder(), chart).filter(|folder| is_chart(folder)) {
        return json!({"chartName": name, "chartFolder": folder.to_str()});
    }
    let (alias, below) = place.split_once('/').unwrap_or((place, ""));
    let repository = state.fields.items("repositories").iter().find(|one| one["name"] == alias);
    let url = match repository.and_then(|one| Some((one.text("url")?, one.flag("oci")))) {
        Some((url, is_oci)) if is_oci && !url.contains("://") => {
            Some(format!("oci://{url}/{below}"))
        }
        Some((url, _)) => Some(format!("{url}/{below}")),
        None => place.starts_with("oci://").then(|| place.to_owned()),
    };
    json!({"chartName": name.split([':', '@']).next(), "repository": url})
}

/// `None` if some are not in view.
fn values(reader: &mut Reader<'_>, state: &State, entry: &Value, release: &Value) -> Option<Value> {
    let mut values = reader.values(
        state,
        &[entry.items("valuesTemplate"), entry.items("values")].concat(),
        release,
    )?;
    for assignment in entry.items("set").iter().chain(entry.items("setString")) {
        let path = assignment
            .text("name")
            .filter(|path| !path.contains(['[', '\\']) && path.len() < 256)?;
        *slot(&mut values, path.split('.')) =
            assignment.get("value").or(assignment.get("values"))?.clone();
    }
    entry.items("setTemplate").is_empty().then_some(values)
}
