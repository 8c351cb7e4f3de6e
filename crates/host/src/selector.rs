//! Label and field selectors, in the text form of a list request.

use serde_json::Value;

use crate::StoreError;

/// Requirements that must all hold.
pub(crate) struct Selector(Vec<Requirement>);

struct Requirement {
    key: String,
    /// `None` asks only whether the key exists.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selector {
    pub(crate) fn parse(text: Option<&str>) -> Result<Self, StoreError> {
        let text = text.unwrap_or_default();
        let mut in_set = false;
        let terms = text.split(|c| {
            in_set = c == '(' || (in_set && c != ')');
            c == ',' && !in_set
        });
        let requirements =
            terms.map(str::trim).filter(|term| !term.is_empty()).map(Requirement::parse);
        let requirements = requirements.collect::<Option<_>>();
        requirements
            .map(Self)
            .ok_or_else(|| StoreError::Other(format!("unable to parse selector {text:?}")))
    }

    pub(crate) fn matches_labels(&self, object: &Value) -> bool {
        self.0.iter().all(|requirement| {
            requirement.holds(object["metadata"]["labels"][&requirement.key].as_str())
        })
    }

    pub(crate) fn matches_fields(&self, object: &Value) -> bool {
        self.0.iter().all(|requirement| {
            match requirement.key.split('.').fold(object, |value, key| &value[key]) {
                Value::Null => requirement.holds(Some("")),
                Value::String(text) => requirement.holds(Some(text)),
                other => requirement.holds(Some(&other.to_string())),
            }
        })
    }
}

impl Requirement {
    fn parse(term: &str) -> Option<Self> {
        let operators =
            [("!=", true), ("==", false), ("=", false), (" notin ", true), (" in ", false)];
        let comparison = operators
            .into_iter()
            .find_map(|(word, negated)| Some((term.split_once(word)?, word, negated)));
        let (key, values, negated) = match comparison {
            Some(((key, value), word, negated)) if word.ends_with('=') => {
                (key, Some(vec![value]), negated)
            }
            Some(((key, set), _, negated)) => (
                key,
                Some(set.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').collect()),
                negated,
            ),
            None => (term.strip_prefix('!').unwrap_or(term), None, term.starts_with('!')),
        };
        let key = key.trim();
        let is_key =
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let values =
            values.map(|values| values.into_iter().map(|value| value.trim().to_owned()).collect());
        is_key.then(|| Self { key: key.to_owned(), values, negated })
    }

    fn holds(&self, actual: Option<&str>) -> bool {
        let found = actual.is_some_and(|actual| {
            self.values.as_ref().is_none_or(|set| set.iter().any(|v| v == actual))
        });
        found != self.negated
    }
}
