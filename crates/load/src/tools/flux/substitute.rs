//! `postBuild` substitution. A variable whose value is not in view stays as it is written.

use std::cell::Cell;
use std::collections::HashMap;

use serde_json::Value;
use waitknot::{Gap, GapKind, Object};

use crate::repository::budget::size;
use crate::repository::edits::edited;
use crate::repository::edits::map_strings;
use waitknot_object::Id;
use waitknot_object::Json;
use waitknot_object::json::scalar;
use waitknot_object::kinds::CONFIG_MAP;
use waitknot_object::kinds::SECRET;

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// Defaults nest once or twice.
const MAX_NESTING: usize = 16;
/// Of the values put into one build. Variables that are made of variables can grow tenfold at every level.
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Variables {
    /// `None` is set, but to something secret.
    values: HashMap<String, Option<String>>,
    /// A ConfigMap or Secret that is not in view may set any variable.
    has_unseen: bool,
    /// The size of what has been put in.
    spent: Cell<usize>,
}

/// The ConfigMaps and Secrets of a list such as `substituteFrom`.
pub fn inputs<'o>(user: &'o Object, list: &str) -> impl Iterator<Item = Id> + use<'o> {
    user.items(list).iter().map(|input| {
        let kind = if input["kind"] == "Secret" { SECRET } else { CONFIG_MAP };
        Id::new(kind, user.namespace(), input.text("name").unwrap_or_default())
    })
}

impl Variables {
    pub fn of<'o>(kustomization: &Object, find: impl Fn(&Id) -> Option<&'o Object>) -> Self {
        let mut variables = Self::default();
        let one_line = |value: &Value| scalar(value).map(|text| text.replace('\n', ""));
        for input in inputs(kustomization, "spec.postBuild.substituteFrom") {
            let Some(holder) = find(&input) else {
                variables.has_unseen = true;
                continue;
            };
            let is_readable = holder.is(CONFIG_MAP) && holder.at("sops").is_null();
            for (name, value) in holder.entries("data").chain(holder.entries("stringData")) {
                variables.values.insert(name.clone(), one_line(value).filter(|_| is_readable));
            }
        }
        let inline = kustomization.entries("spec.postBuild.substitute");
        variables.values.extend(inline.map(|(name, value)| (name.clone(), one_line(value))));
        variables
    }

    /// Past the limit it leaves no object, since half-made ones could show a wait that is not there.
    pub fn apply(&self, kustomization: &Object, objects: &mut Vec<Object>) -> Option<Gap> {
        if self.values.is_empty()
            && kustomization.at("spec.postBuild.substituteStrategy") != "Always"
        {
            return None;
        }
        let is_exempt = |object: &Object| {
            ["labels", "annotations"]
                .iter()
                .any(|map| object.at("metadata")[map][SWITCH] == "disabled")
        };
        for object in objects.iter_mut().filter(|object| !is_exempt(object)) {
            *object =
                edited(object, |json| *json = map_strings(json, &|text| self.substitute(text)));
        }
        if self.affords(0) {
            return None;
        }
        objects.clear();
        let cause = format!("its variables expand to more than {} MiB", MOST_BYTES >> 20);
        Some(Gap::new(GapKind::Limit, format!("{kustomization} was not built: {cause}")))
    }

    fn affords(&self, bytes: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(bytes));
        self.spent.get() <= MOST_BYTES
    }

    /// Flux substitutes in YAML text, so a string that is one variable takes the type of its value.
    fn substitute(&self, text: &str) -> Value {
        let expanded = self.expand(text, 0);
        let is_quoted = ["\n", ": ", " #"].iter().any(|mark| text.contains(mark));
        if !text.starts_with("${") || is_quoted || expanded.contains("${") || !self.affords(0) {
            return expanded.into();
        }
        match waitknot::read_values(&expanded, "").map(|values| values.into_iter().next()) {
            // Its aliases may have made it larger.
            Ok(Some(value)) if self.affords(size(&value).saturating_sub(expanded.len())) => value,
            Ok(_) => Value::Null,
            Err(_) => expanded.into(),
        }
    }

    fn expand(&self, text: &str, nesting: usize) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some(start) = rest.find('$') {
            expanded.push_str(&rest[..start]);
            rest = &rest[start..];
            let (length, value) = match closing_brace(rest) {
                _ if rest.starts_with("$$") => (2, Some("$".to_owned())),
                Some(end) if nesting < MAX_NESTING => {
                    (end + 1, self.evaluate(&rest[2..end], nesting + 1))
                }
                None if !rest.starts_with("${") => (1, None),
                _ => (rest.len(), None),
            };
            expanded.push_str(value.as_deref().unwrap_or(&rest[..length]));
            rest = &rest[length..];
        }
        expanded + rest
    }

    fn evaluate(&self, expression: &str, nesting: usize) -> Option<String> {
        let name_end = expression
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(expression.len());
        let (name, operation) = expression.split_at(name_end);
        let default = [":=", ":-", "="].iter().find_map(|sign| operation.strip_prefix(sign));
        let value = match self.values.get(name) {
            Some(value) => value.as_deref()?,
            None if self.has_unseen || default.is_none() => return None,
            None => "",
        };
        if !self.affords(value.len()) {
            return None;
        }
        if let Some(default) = default {
            return Some(if value.is_empty() {
                self.expand(default, nesting)
            } else {
                value.to_owned()
            });
        }
        if let Some(range) = operation.strip_prefix(':') {
            let (from, length) = range
                .split_once(':')
                .map_or((range, Ok(usize::MAX)), |(from, length)| (from, length.parse()));
            return Some(value.chars().skip(from.parse().ok()?).take(length.ok()?).collect());
        }
        let literal = |pair: &'_ str| {
            let (old, new) =
                pair.split_once('/').filter(|_| !pair.contains(['#', '%', '\\', '$']))?;
            let growth = value.matches(old).count().saturating_mul(new.len());
            self.affords(growth).then(|| (old.to_owned(), new.to_owned()))
        };
        match operation {
            "" => Some(value.to_owned()),
            "^^" => Some(value.to_uppercase()),
            ",," => Some(value.to_lowercase()),
            _ => match operation.strip_prefix("//") {
                Some(pair) => literal(pair).map(|(old, new)| value.replace(&old, &new)),
                None => literal(operation.strip_prefix('/')?)
                    .map(|(old, new)| value.replacen(&old, &new, 1)),
            },
        }
    }
}

/// Where the `${` that the text starts with is closed.
fn closing_brace(text: &str) -> Option<usize> {
    text.strip_prefix("${")?;
    let mut open = 0;
    text.char_indices().find_map(|(index, c)| {
        open += i32::from(text[index..].starts_with("${")) - i32::from(c == '}');
        (open == 0).then_some(index)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn variables(has_unseen: bool) -> Variables {
        let values = [("APP", Some("my-shop")), ("ON", Some("true")), ("TOKEN", None)];
        let values = values.map(|(name, value)| (name.into(), value.map(String::from))).into();
        Variables { values, has_unseen, ..Variables::default() }
    }

    #[test]
    fn known_variables_expand_and_take_their_type() {
        for (written, expected) in [
            ("${APP}-db", json!("my-shop-db")),
            ("${ON}", json!(true)),
            ("${SIZE:=\"4\"}", json!("4")),
            ("${CLAIM:-${APP}}", json!("my-shop")),
            ("${APP:3:2} ${APP/-/_} ${APP^^}", json!("sh my_shop MY-SHOP")),
            ("$${APP} $APP é$", json!("${APP} $APP é$")),
            ("${APP", json!("${APP")),
        ] {
            assert_eq!(variables(false).substitute(written), expected, "{written}");
        }
    }

    #[test]
    fn a_value_that_is_not_in_view_is_not_guessed() {
        assert_eq!(
            variables(false).substitute("${TOKEN:=none} ${OTHER}"),
            "${TOKEN:=none} ${OTHER}"
        );
        assert_eq!(variables(true).substitute("${APP} ${SIZE:=4}"), "my-shop ${SIZE:=4}");
    }
}
