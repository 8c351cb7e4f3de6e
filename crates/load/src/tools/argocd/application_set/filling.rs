//! Puts a generator's parameters into an ApplicationSet's templates.

use serde_json::Value;
use waitknot::{Object, Template};
use waitknot_object::Json;
use waitknot_object::json::scalar;

use crate::repository::edits::map_strings;

/// Among parameters: only the cluster knows the rest.
pub const IS_PARTIAL: &str = "waitknot.dev/partial";

pub struct Filler {
    /// `None` for the older syntax, which has no functions.
    template: Option<Template>,
}

impl Filler {
    pub fn of(set: &Object) -> Self {
        Self { template: set.flag("spec.goTemplate").then(Template::default) }
    }

    pub fn fill(&self, template: &Value, parameters: &Value) -> Value {
        self.fill_all(template, parameters, parameters[IS_PARTIAL] == true)
    }

    /// Leaves what other parameters will fill in.
    pub fn fill_partly(&self, template: &Value, parameters: &Value) -> Value {
        self.fill_all(template, parameters, true)
    }

    fn fill_all(&self, template: &Value, parameters: &Value, is_partial: bool) -> Value {
        map_strings(template, &|text| {
            let whole = self
                .render(text, parameters, is_partial)
                .filter(|text| !text.contains(Template::UNKNOWN));
            whole.unwrap_or_else(|| fill(text, parameters)).into()
        })
    }

    /// `None` if it cannot be evaluated.
    pub fn render(&self, text: &str, parameters: &Value, is_partial: bool) -> Option<String> {
        let template = self.template.as_ref()?;
        if is_partial {
            template.render_partly_known(text, parameters)
        } else {
            template.render(text, parameters)
        }
    }
}

pub fn normalised(name: &str) -> String {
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
    // The name of a label or an annotation may have dots of its own.
    let marked = ["metadata.labels", "metadata.annotations"]
        .into_iter()
        .find_map(|map| parameters.at(map).get(name.strip_prefix(map)?.strip_prefix('.')?));
    let value = parameters.get(&name).or(marked).cloned().unwrap_or_else(|| {
        name.split('.').fold(parameters.clone(), |value, key| step(&value, key))
    });
    scalar(&value).or_else(|| scalar(&value["path"]))
}
