//! The values of a chart that are worth changing, since each costs a run of helm.

use serde_json::Value;
use waitknot_object::Json;

use super::facts::PROBE_SECRET;
use crate::repository::edits::merge;
use crate::tools::helm::package::Package;

const MOST_SWITCHES: usize = 64;
const MOST_SECRET_NAMES: usize = 24;
/// Templates without one of these make nothing that an entry tells of.
const TELLING: [&str; 4] =
    ["CustomResourceDefinition", "WebhookConfiguration", "kind: Secret", "helm.sh/hook"];

pub struct Probe {
    pub path: String,
    pub value: Value,
}

impl Probe {
    /// As `when` and `unless` spell it.
    pub fn condition(&self) -> (String, Value) {
        (
            self.path.clone(),
            if self.value == PROBE_SECRET { "*".into() } else { self.value.clone() },
        )
    }
}

/// `given` may hold values that the chart's defaults only mention in comments.
pub fn of(package: &Package, given: &Value) -> Vec<Probe> {
    let (mut switches, mut secrets) = (Vec::new(), Vec::new());
    for (folder, prefix) in charts(package) {
        let (metadata, mut defaults) =
            (document(package, &folder, "Chart.yaml"), document(package, &folder, "values.yaml"));
        let conditions: Vec<&str> = metadata
            .items("dependencies")
            .iter()
            .filter_map(|one| one.text("condition"))
            .flat_map(|all| all.split(','))
            .collect();
        if prefix.is_empty() && given.is_object() {
            merge(&mut defaults, given);
        }
        let tests = tests_in_telling_templates(package, &folder);
        let leaves = leaves(&defaults);
        let naming: Vec<&str> =
            leaves.iter().filter(|leaf| names_a_secret(leaf)).map(|(path, _)| &**path).collect();
        for (path, value) in &leaves {
            let owner = path.strip_suffix("enabled").filter(|owner| !owner.is_empty());
            let rank = match () {
                () if path.to_lowercase().contains("crd") || conditions.contains(&&**path) => 0,
                () if path.ends_with("hostNetwork") || **value == "Fail" => 1,
                () if tests.contains(&format!(".{path}")) => 2,
                () if owner.is_some_and(|owner| {
                    **value == true && naming.iter().any(|name| name.starts_with(owner))
                }) =>
                {
                    3
                }
                () => continue,
            };
            let other = value
                .as_bool()
                .map(|flag| (!flag).into())
                .or((**value == "Fail").then(|| "Ignore".into()));
            let rank = (rank, !prefix.is_empty());
            switches.extend(
                other.map(|value| (rank, Probe { path: format!("{prefix}{path}"), value })),
            );
        }
        secrets.extend(
            naming
                .iter()
                .map(|path| Probe { path: format!("{prefix}{path}"), value: PROBE_SECRET.into() }),
        );
    }
    switches.sort_by_key(|(rank, _)| *rank);
    let mut seen = std::collections::HashSet::new();
    let switches = switches.into_iter().map(|(_, probe)| probe).take(MOST_SWITCHES);
    switches
        .chain(secrets.into_iter().take(MOST_SECRET_NAMES))
        .filter(|probe| seen.insert(probe.path.clone()))
        .collect()
}

/// The folder of the chart and of each of its subcharts, with what the paths of its values start with.
fn charts(package: &Package) -> Vec<(String, String)> {
    let folders =
        package.texts().filter_map(|(name, _)| Some(name.strip_suffix("Chart.yaml")?.to_owned()));
    let subcharts =
        folders.filter(|folder| folder.starts_with("charts/") && folder.matches('/').count() == 2);
    let with_prefix = |folder: String| {
        let name = document(package, &folder, "Chart.yaml").text("name")?.to_owned();
        Some((folder, format!("{name}.")))
    };
    [Default::default()].into_iter().chain(subcharts.filter_map(with_prefix)).collect()
}

fn document(package: &Package, folder: &str, name: &str) -> Value {
    let text = package.text(&format!("{folder}{name}")).unwrap_or_default();
    waitknot::read_values(&text, "").ok().and_then(|all| all.into_iter().next()).unwrap_or_default()
}

/// The conditions that stand before the first `spec`, and so decide on whole objects.
fn tests_in_telling_templates(package: &Package, folder: &str) -> String {
    let templates = package.texts().filter(|(name, text)| {
        name.starts_with(&format!("{folder}templates/"))
            && TELLING.iter().any(|word| text.contains(word))
    });
    let tests = |(_, text): (_, String)| -> String {
        let start = text
            .lines()
            .take_while(|line| !line.starts_with("spec:") && !line.starts_with("data:"));
        start.filter(|line| line.contains("if ") || line.contains(":=")).collect()
    };
    templates.map(tests).collect()
}

fn leaves(values: &Value) -> Vec<(String, &Value)> {
    let (mut leaves, mut pending) =
        (Vec::new(), std::collections::VecDeque::from([(String::new(), values)]));
    while let Some((path, value)) = pending.pop_front() {
        let Some(fields) = value.as_object() else {
            leaves.push((path.trim_start_matches('.').to_owned(), value));
            continue;
        };
        let plain = fields.iter().filter(|(key, _)| !key.contains('.'));
        pending.extend(plain.map(|(key, inner)| (format!("{path}.{key}"), inner)));
    }
    leaves
}

fn names_a_secret((path, value): &(String, &Value)) -> bool {
    let path = path.to_lowercase();
    let is_named_so = ["existingsecret", "secretname", "secret.name", "secretref.name", "secret"];
    (value.is_string() || value.is_null())
        && is_named_so.iter().any(|end| path.ends_with(end))
        && !path.contains("pull")
}
