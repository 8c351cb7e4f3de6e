//! Label selectors over labels that may be only partly known.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::{Json, is_unresolved, scalar};

/// The API server gives it to every Namespace, with the name as its value.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Labels that controllers add to the pods they make.
const ADDED_TO_PODS: [&str; 6] = [
    "pod-template-hash",
    "controller-revision-hash",
    "controller-uid",
    "job-name",
    "pod-template-generation",
    "kubernetes.io/",
];

/// An object's labels, as far as they are known.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// Those that it is sure to have.
    pub known: BTreeMap<String, String>,
    /// What holds of the rest.
    pub others: Others,
}

/// What can be said of a label that is not among the known ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Others {
    /// The object does not have it.
    #[default]
    Absent,
    /// Absent, unless a controller sets it on its pods.
    OfPods,
    /// The object may have it.
    Unknown,
}

impl Labels {
    /// From a map of labels.
    pub fn new(labels: &Value, others: Others) -> Self {
        let pairs = labels.as_object().into_iter().flatten();
        Self {
            known: pairs
                .map(|(key, value)| (key.clone(), scalar(value).unwrap_or_default()))
                .collect(),
            others,
        }
    }

    /// With one more.
    #[must_use]
    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.known.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Whether a `LabelSelector` selects these labels; `None` when that cannot be known. An empty one selects all.
    pub fn selected_by(&self, selector: &Value) -> Option<bool> {
        let expressions =
            selector.items("matchExpressions").iter().map(|expression| self.meets(expression));
        all([self.have(&selector["matchLabels"])].into_iter().chain(expressions))
    }

    /// Whether all these pairs are among the labels.
    pub fn have(&self, pairs: &Value) -> Option<bool> {
        all(pairs
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| self.is_one_of(key, std::slice::from_ref(value))))
    }

    fn meets(&self, expression: &Value) -> Option<bool> {
        let key = expression.text("key")?;
        match expression.text("operator")? {
            "In" => self.is_one_of(key, expression.items("values")),
            "NotIn" => self.is_one_of(key, expression.items("values")).map(|found| !found),
            "Exists" => Some(self.get(key)?.is_some()),
            "DoesNotExist" => Some(self.get(key)?.is_none()),
            _ => None,
        }
    }

    fn is_one_of(&self, key: &str, values: &[Value]) -> Option<bool> {
        let Some(actual) = self.get(key)? else { return Some(false) };
        any(values.iter().filter_map(scalar).map(|wanted| match wanted == actual {
            false if is_unresolved(&wanted) || is_unresolved(actual) => None,
            same => Some(same),
        }))
    }

    fn get(&self, key: &str) -> Option<Option<&str>> {
        match (self.known.get(key), self.others) {
            (Some(value), _) => Some(Some(value)),
            (None, Others::Unknown) => None,
            (None, Others::OfPods) if is_added_to_pods(key) => None,
            (None, _) => Some(None),
        }
    }
}

/// A selector's word that a label must have one of some values.
pub struct Demand<'a> {
    /// The key.
    pub label: &'a str,
    /// Any one of them will do.
    pub values: Vec<String>,
}

/// Those of a map of labels, such as a Service's selector.
pub fn demanded_pairs(pairs: &Value) -> impl Iterator<Item = Demand<'_>> {
    pairs
        .as_object()
        .into_iter()
        .flatten()
        .map(|(label, value)| Demand { label, values: Vec::from_iter(scalar(value)) })
}

/// Those of a `LabelSelector`.
pub fn demands(selector: &Value) -> impl Iterator<Item = Demand<'_>> {
    let expressions = selector
        .items("matchExpressions")
        .iter()
        .filter(|expression| expression["operator"] == "In");
    demanded_pairs(&selector["matchLabels"]).chain(expressions.filter_map(|expression| {
        let values = expression.items("values").iter().filter_map(scalar).collect();
        Some(Demand { label: expression.text("key")?, values })
    }))
}

/// Whether a controller adds this label to the pods that it makes.
pub fn is_added_to_pods(key: &str) -> bool {
    let by_controller =
        ["batch.", "apps.", "statefulset."].iter().find_map(|prefix| key.strip_prefix(prefix));
    ADDED_TO_PODS
        .iter()
        .any(|added| *added == key || by_controller.is_some_and(|rest| rest.starts_with(added)))
}

/// Three-valued "and": one false outweighs any unknown.
pub fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return answer,
            None => result = None,
            Some(true) => {}
        }
    }
    result
}

/// Three-valued "or".
pub fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    all(answers.into_iter().map(|answer| answer.map(|yes| !yes))).map(|none| !none)
}
