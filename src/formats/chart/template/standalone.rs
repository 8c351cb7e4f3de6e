//! Go templates outside a chart, as ApplicationSets, ResourceSets and helmfiles have them.

use serde_json::{Value as Json, json};
use waitknot_object::json::is_unresolved;

use super::library::{self, File, Library};
use super::value::Heap;
use super::{DOUBT, MARKS, Machine, UNKNOWN};
use crate::formats::chart::Budget;

const STEPS: usize = 4_000_000;

/// Renders templates with Sprig's functions. It runs no program, and reads neither files nor the environment: what a
/// function would get from there is [`Self::UNKNOWN`].
pub struct Template {
    delimiters: [&'static str; 2],
    /// The function that gives the data, where the dot does not.
    data_function: Option<&'static str>,
    /// For all that it renders.
    budget: Budget,
}

impl Default for Template {
    fn default() -> Self {
        Self { delimiters: ["{{", "}}"], data_function: None, budget: Budget::of(STEPS) }
    }
}

impl Template {
    /// Stands in the output for what cannot be known.
    pub const UNKNOWN: &str = "${unknown}";

    pub(crate) fn calling(data_function: &'static str, delimiters: [&'static str; 2]) -> Self {
        Self { delimiters, data_function: Some(data_function), ..Self::default() }
    }

    /// `None` if it does not parse, fails, or turns on a condition that cannot be known.
    pub fn render(&self, text: &str, data: &Json) -> Option<String> {
        self.run(text, data, false)
    }

    /// The same, for data that may have more keys than it shows.
    pub fn render_partly_known(&self, text: &str, data: &Json) -> Option<String> {
        self.run(text, data, true)
    }

    fn run(&self, text: &str, data: &Json, is_open: bool) -> Option<String> {
        if !text.contains(self.delimiters[0]) {
            return Some(text.to_owned());
        }
        let budget = self.budget.left();
        let mut heap = Heap::new(budget);
        heap.spend(text.len())?;
        let parsed = library::parse_between(text, self.delimiters)?;
        let data = heap.load(&marked(data, is_open));
        let library = Library::new(vec![File::new(String::new(), 0, text)]);
        let no_cluster = |_: &_| json!(UNKNOWN);
        let mut machine = Machine::new(&library, &no_cluster, heap);
        machine.constants.extend(self.data_function.map(|name| (name, data.clone())));
        let output = machine.template(&parsed.body, &data);
        self.budget.spend(budget - machine.heap.budget);
        let is_sure = machine.heap.budget > 0
            && !output.contains(DOUBT)
            && machine.run.failures.iter().all(|site| !site.is_certain);
        is_sure.then(|| output.replace(MARKS, Self::UNKNOWN))
    }
}

/// A string that holds a variable must not decide a condition.
fn marked(data: &Json, is_open: bool) -> Json {
    match data {
        Json::String(text) if is_unresolved(text) => json!(UNKNOWN),
        Json::Array(items) => items.iter().map(|item| marked(item, is_open)).collect(),
        Json::Object(fields) => {
            let known = fields.iter().map(|(key, inner)| (key.clone(), marked(inner, is_open)));
            known.chain(is_open.then(|| (UNKNOWN.to_string(), Json::Null))).collect()
        }
        other => other.clone(),
    }
}
