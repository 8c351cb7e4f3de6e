//! The objects that a ResourceSet's templates make of its inputs.

use std::collections::HashSet;

use serde_json::{Value, json};
use waitknot_object::kinds::{Kind, RESOURCE_SET};
use waitknot_object::selector::{Labels, Others};
use waitknot_object::{FieldPath, Json, Object, json, read_values};

use super::STEP;
use crate::diagnostic::{Gap, GapKind};
use crate::formats::chart::template::Template;

/// The kind that `inputsFrom` refers to.
pub const INPUT_PROVIDER: Kind<'static> = (RESOURCE_SET.0, "ResourceSetInputProvider");
/// Inputs multiply the templates, and each other.
const MOST_OBJECTS: usize = 5_000;
/// The fields of a generated object that findings point at.
const LOCATED: [&str; 6] =
    ["", "kind", "spec", "spec.dependsOn", "spec.healthChecks", "spec.sourceRef"];

/// What a ResourceSet applies.
#[derive(Default)]
pub struct Expansion {
    /// Each knows the set as its installer.
    pub objects: Vec<Object>,
    /// What is missing from them.
    pub gaps: Vec<Gap>,
}

/// Of its input providers among `others`, the static ones count. The rest get their inputs from elsewhere.
pub fn expand<'o>(set: &Object, others: impl Iterator<Item = &'o Object> + Clone) -> Expansion {
    let mut expander = Expander {
        set,
        template: Template::calling("inputs", ["<<", ">>"]),
        seen: HashSet::new(),
        expansion: Expansion::default(),
    };
    let inputs = expander.inputs(others);
    let steps = set.items("spec.steps").iter().enumerate();
    let steps = steps.map(|(index, step)| (index, step, FieldPath::item("spec.steps", index)));
    for (index, step, field) in steps.chain([(0, set.at("spec"), "spec".into())]) {
        expander.add_step(index, step, &field, &inputs);
    }
    expander.expansion
}

struct Expander<'s> {
    set: &'s Object,
    template: Template,
    seen: HashSet<std::sync::Arc<waitknot_object::Id>>,
    expansion: Expansion,
}

impl Expander<'_> {
    fn lack(&mut self, kind: GapKind, cause: &str) {
        let gap = Gap::new(kind, format!("not all of {} was expanded: {cause}", self.set));
        if !self.expansion.gaps.contains(&gap) {
            self.expansion.gaps.push(gap);
        }
    }

    fn inputs<'o>(&mut self, others: impl Iterator<Item = &'o Object> + Clone) -> Vec<Value> {
        let set = self.set;
        let mut groups = vec![(set.name(), exported(set, set.items("spec.inputs")))];
        let is_permuted = set.at("spec.inputStrategy.name") == "Permute";
        for reference in set.items("spec.inputsFrom") {
            let is_chosen = |other: &&Object| {
                let labels = || Labels::new(other.at("metadata.labels"), Others::Absent);
                other.is(INPUT_PROVIDER)
                    && other.namespace() == set.namespace()
                    && match reference.text("name") {
                        Some(name) => other.name() == name,
                        None => labels().selected_by(&reference["selector"]) == Some(true),
                    }
            };
            let chosen: Vec<&Object> = others.clone().filter(is_chosen).collect();
            if chosen.is_empty() || chosen.iter().any(|one| one.at("spec.type") != "Static") {
                self.lack(GapKind::Remote, "some of its inputs come from elsewhere");
                if is_permuted {
                    return Vec::new();
                }
            }
            for provider in chosen.into_iter().filter(|one| one.at("spec.type") == "Static") {
                let values = std::slice::from_ref(provider.at("spec.defaultValues"));
                groups.push((provider.name(), exported(provider, values)));
            }
        }
        groups.retain(|(_, inputs)| !inputs.is_empty());
        if groups.is_empty() && set.items("spec.inputsFrom").is_empty() {
            return vec![json!({})];
        }
        if !is_permuted {
            return groups.into_iter().flat_map(|(_, inputs)| inputs).collect();
        }
        let mut combined = vec![json!({"id": Template::UNKNOWN})];
        for (name, inputs) in groups {
            if combined.len().saturating_mul(inputs.len()) > MOST_OBJECTS {
                self.lack(GapKind::Unsupported, "its inputs have too many permutations");
                return Vec::new();
            }
            let key = name.replace(['-', '.'], "_");
            let pairs =
                combined.iter().flat_map(|so_far| inputs.iter().map(move |one| (so_far, one)));
            let joined = |(so_far, one): (&Value, &Value)| {
                let mut both = so_far.clone();
                both[&key] = one.clone();
                both
            };
            combined = pairs.map(joined).collect();
        }
        combined
    }

    fn add_step(&mut self, index: usize, step: &Value, field: &FieldPath, inputs: &[Value]) {
        if (step.items("resources").len() + 1).saturating_mul(inputs.len()) > MOST_OBJECTS {
            return self.lack(GapKind::Unsupported, "it makes too many objects");
        }
        for (at, resource) in step.items("resources").iter().enumerate() {
            for input in inputs {
                let filled = self.filled(resource, input);
                self.add(filled, index, &field.join("resources").index(at));
            }
        }
        let Some(text) = step.text("resourcesTemplate") else { return };
        for input in inputs {
            let rendered = self.template.render(text, input);
            let documents = rendered.and_then(|text| read_values(&text, "").ok());
            let documents = documents.map_or(vec![None], |all| all.into_iter().map(Some).collect());
            for document in documents.into_iter().filter(|one| *one != Some(Value::Null)) {
                self.add(document, index, &field.join("resourcesTemplate"));
            }
        }
    }

    /// The operator renders a resource as YAML, so what needs no quotes there takes the type of its result.
    fn filled(&self, template: &Value, input: &Value) -> Option<Value> {
        Some(match template {
            Value::String(text) if text.contains("<<") => {
                let rendered = self.template.render(text, input)?;
                let is_quoted = ["\n", ": ", " #"].iter().any(|mark| text.contains(mark));
                match is_quoted || !text.starts_with("<<") {
                    true => rendered.into(),
                    false => read_values(&rendered, "").ok()?.pop().unwrap_or_default(),
                }
            }
            Value::Array(items) => {
                items.iter().map(|item| self.filled(item, input)).collect::<Option<_>>()?
            }
            Value::Object(fields) => {
                let field = |(key, inner): (&String, &Value)| {
                    Some((self.template.render(key, input)?, self.filled(inner, input)?))
                };
                Value::Object(fields.iter().map(field).collect::<Option<_>>()?)
            }
            other => other.clone(),
        })
    }

    fn add(&mut self, mut json: Option<Value>, step: usize, field: &FieldPath) {
        if let Some(json) = json.as_mut().filter(|_| step > 0) {
            json::edit(json, &FieldPath::annotation(STEP), Some(step.to_string().into()));
        }
        let Some(mut object) = json.and_then(Object::new) else {
            return self.lack(GapKind::Unsupported, "a template cannot be evaluated");
        };
        let is_disabled = object.annotation("fluxcd.controlplane.io/reconcile") == Some("disabled");
        if self.seen.len() == MOST_OBJECTS {
            return self.lack(GapKind::Unsupported, "it makes too many objects");
        }
        if is_disabled || !self.seen.insert(object.id.clone()) {
            return;
        }
        if let Some(file) = self.set.locate("").file {
            let line = |inner: &str| self.set.locate(&field.join(inner)).line;
            let lines = LOCATED.into_iter().filter_map(|inner| Some((inner, line(inner)?)));
            object = object.written_in(&file, lines);
        }
        self.expansion.objects.push(object.applied_by(self.set));
    }
}

/// The operator adds to each input who exported it, and an id.
fn exported(provider: &Object, inputs: &[Value]) -> Vec<Value> {
    let who = json!({
        "apiVersion": provider.at("apiVersion"), "kind": provider.kind(),
        "name": provider.name(), "namespace": provider.namespace(),
    });
    let complete = |input: &Value| {
        let mut input = input.as_object().cloned().unwrap_or_default();
        input.insert("provider".into(), who.clone());
        input.entry("id").or_insert(Template::UNKNOWN.into());
        Value::Object(input)
    };
    inputs.iter().map(complete).collect()
}
