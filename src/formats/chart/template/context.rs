//! What Helm hands to each template: `.Values`, `.Release`, `.Chart` and the rest.

use serde_json::{Value as Json, json};
use waitknot_object::Json as _;

use super::library::{File, Library, looks_up};
use super::text::capitalised;
use super::value::{Heap, Value};
use super::versions::KUBERNETES_MINOR;
use super::{Cluster, Machine, Run, UNKNOWN};
use crate::formats::chart::tree::{self, Part};
use crate::formats::chart::{Budget, Chart, values};

/// The steps of one run. They also bound its memory, at some tens of bytes each.
const RUN_BUDGET: usize = 2_000_000;
/// The steps of all runs of one analysis.
const BUDGET: usize = 4 * RUN_BUDGET;

/// A chart and its enabled subcharts, ready to be run.
pub(crate) struct Templates<'c> {
    chart: &'c Chart,
    pub library: Library<'c>,
    /// Those that are switched off are `None`.
    pub parts: Vec<Option<Part>>,
    pub values: Json,
    pub budget: Budget,
}

impl<'c> Templates<'c> {
    pub fn new(chart: &'c Chart) -> Self {
        let tree = chart.tree();
        let resolved =
            if tree.is_cut_short { None } else { values::resolve(chart, tree.parts.clone()) };
        let Some((parts, values)) = resolved else {
            // With part of the values missing, a run could show a harm that there is not.
            let (library, budget) = (Library::new(Vec::new()), Budget::of(0));
            return Self { chart, library, parts: Vec::new(), values: Json::Null, budget };
        };
        let mut files = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            let Some(part) = part else { continue };
            let is_library = part.metadata["type"] == "library";
            for (path, text) in tree::files_under(chart, &format!("{}templates/", part.folder)) {
                if !is_library || path.contains("/_") {
                    files.push(File::new(
                        format!("{}{}", part.prefix, &path[part.folder.len()..]),
                        position,
                        text,
                    ));
                }
            }
        }
        Self {
            chart,
            library: Library::new(files),
            parts,
            values,
            budget: chart.budget.clone().unwrap_or_else(|| Budget::of(BUDGET)),
        }
    }

    pub fn leading_to_lookups(&self) -> Vec<usize> {
        self.library.leading_to_lookups(looks_up(&self.values.to_string()))
    }

    /// Renders these files as a first install does.
    pub fn run(&self, files: &[usize], cluster: Cluster<'_>) -> Run {
        let budget = self.budget.left().min(RUN_BUDGET);
        let mut heap = Heap::new(budget);
        let contexts = self.contexts(&mut heap);
        let mut machine = Machine::new(&self.library, cluster, heap);
        for &position in files {
            let file = &self.library.files[position];
            let (context, base) = (
                &contexts[file.part],
                self.parts[file.part].as_ref().map_or("", |part| &part.prefix),
            );
            let template = machine
                .heap
                .load(&json!({"Name": file.name, "BasePath": format!("{base}templates")}));
            if let Some(context) = machine.heap.map_mut(context) {
                context.entries.insert("Template".into(), template);
            }
            (machine.rendering, machine.place) = (position, (position, 0));
            let text = file
                .parsed()
                .map_or(UNKNOWN.into(), |parsed| machine.template(&parsed.body, context));
            machine.run.outputs.push((file.name.clone(), text));
        }
        self.budget.spend(budget - machine.heap.budget);
        Run { is_cut_short: machine.heap.budget == 0, ..machine.run }
    }

    /// The dot of each part's templates.
    fn contexts(&self, heap: &mut Heap) -> Vec<Value> {
        let release = heap.load(&json!({
            "Name": self.chart.release_name, "Namespace": self.chart.namespace, "Service": "Helm",
            "IsInstall": true, "IsUpgrade": false, "Revision": 1,
        }));
        let version = format!("v1.{KUBERNETES_MINOR}.0");
        let capabilities = heap.load(&json!({
            "KubeVersion": {"Version": version, "GitVersion": version, "Major": "1", "Minor": KUBERNETES_MINOR},
            "APIVersions": UNKNOWN, "HelmVersion": UNKNOWN,
        }));
        let mut contexts: Vec<Value> = Vec::new();
        for part in &self.parts {
            let Some(part) = part else {
                contexts.push(Value::Nil);
                continue;
            };
            let name = part.metadata.text("name").unwrap_or_default();
            let parent = part.parent.as_ref().map(|(parent, _)| &contexts[*parent]);
            let values = match parent {
                Some(parent) => heap.get(&heap.get(parent, "Values"), name),
                None => heap.load(&self.values),
            };
            let (chart, subcharts) = (heap.load(&chart_fields(part)), heap.map_of([]));
            let context = heap.map_of([
                ("Values", values),
                ("Chart", chart),
                ("Subcharts", subcharts),
                ("Release", release.clone()),
                ("Capabilities", capabilities.clone()),
                ("Files", Value::UNKNOWN),
            ]);
            if let Some(siblings) =
                parent.and_then(|parent| heap.map_mut(&heap.get(parent, "Subcharts")))
            {
                siblings.entries.insert(name.into(), context.clone());
            }
            contexts.push(context);
        }
        contexts
    }
}

/// `Chart.yaml` under the names of Go's fields.
fn chart_fields(part: &Part) -> Json {
    let mut fields = json!({"AppVersion": "", "Description": "", "Annotations": {}, "IsRoot": part.parent.is_none()});
    for (key, value) in part.metadata.as_object().into_iter().flatten() {
        fields[capitalised(key)] =
            waitknot_object::json::scalar(value).map_or_else(|| value.clone(), Json::String);
    }
    fields
}
