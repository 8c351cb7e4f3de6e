//! The functions that decide names, counts and switches. Any other call is unknown.

use std::collections::HashSet;
use std::rc::Rc;

use hcl_edit::expr::FuncCall;
use serde_json::{Map, Value};
use waitknot_object::json::scalar;
use waitknot_object::{read_values, selector};

use super::expression::equal;
use super::scope::{Context, Evaluator};
use super::value::{
    self, as_bool, as_index, as_number, holds_unknown, is_closed, is_unknown, known_text, label_of,
};
use super::{chains, paths};

/// Manifests, values and scripts. Keys and certificates are never opened.
const READABLE: [&str; 7] = [".yaml", ".yml", ".json", ".tpl", ".tftpl", ".tmpl", ".sh"];
/// Terraform's own limit.
const MAX_RANGE: usize = 1024;
const MAX_TEXT: usize = 1 << 22;

impl Evaluator<'_> {
    pub fn call(&mut self, call: &FuncCall, context: &mut Context) -> Option<Value> {
        let name = call.name.name.as_str();
        match name {
            "try" => return call.args.iter().find_map(|argument| self.evaluate(argument, context)),
            "can" => {
                let result = self.evaluate(call.args.get(0)?, context);
                return Some(if result.as_ref().is_some_and(holds_unknown) {
                    self.fresh()
                } else {
                    result.is_some().into()
                });
            }
            "sensitive" => return Some(self.fresh()),
            _ => {}
        }
        let mut arguments: Vec<Value> = call
            .args
            .iter()
            .map(|argument| self.evaluate(argument, context))
            .collect::<Option<_>>()?;
        if call.args.expand_final() {
            let Some(Value::Array(rest)) = arguments.pop() else { return Some(self.fresh()) };
            arguments.extend(rest);
        }
        let result = match (name, &arguments[..]) {
            _ if !self.spend(effort(name, &arguments)) => None,
            ("coalesce", _) => {
                Some(arguments.into_iter().find(|value| !value.is_null() && value != "")?)
            }
            ("coalescelist", _) => Some(
                arguments
                    .into_iter()
                    .find(|list| list.as_array().is_none_or(|items| !items.is_empty()))?,
            ),
            ("length" | "keys" | "values" | "lookup", [Value::Null, ..]) => return None,
            ("element", [Value::Array(items), _]) if items.is_empty() => return None,
            ("file", [path]) => self.file(path).map(Value::from),
            ("fileset", [folder, pattern]) => self.file_set(folder, pattern),
            ("templatefile", [path, Value::Object(names)]) => {
                self.template_file(path, names, context)
            }
            _ => of_collections(name, &arguments)
                .or_else(|| of_text(name, &arguments))
                .or_else(|| of_encodings(name, &arguments)),
        };
        Some(match result {
            Some(value) if self.affords(&value) => value,
            _ => self.fresh(),
        })
    }

    fn file(&mut self, path: &Value) -> Option<String> {
        let path =
            known_text(path).filter(|path| READABLE.iter().any(|end| path.ends_with(end)))?;
        self.files?.read(&paths::join(&self.root, &path)).ok()
    }

    /// Knows patterns with one `*`, in the file's name.
    fn file_set(&mut self, folder: &Value, pattern: &Value) -> Option<Value> {
        let pattern = known_text(pattern)
            .filter(|pattern| pattern.matches(['*', '?', '[', '{']).count() == 1)?;
        let (below, name) = paths::split(&pattern);
        let (start, end) = name.split_once('*')?;
        let mut names =
            self.files?.list(&paths::join(&paths::join(&self.root, &known_text(folder)?), below));
        names.retain(|name| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)));
        names.sort();
        // A folder that is not in view looks like an empty one.
        (!names.is_empty()).then(|| names.iter().map(|name| paths::join(below, name)).collect())
    }

    fn template_file(
        &mut self,
        path: &Value,
        names: &Map<String, Value>,
        outer: &Context,
    ) -> Option<Value> {
        // The parser needs stack of its own, and templates can include each other.
        const DEEPEST_START: usize = 60;
        let text =
            self.file(path).filter(|text| self.depth < DEEPEST_START && self.spend(text.len()))?;
        let text = Some(text).filter(|text| chains::too_deep_in_template(text).is_none())?;
        let template = hcl_edit::parser::parse_template(&text).ok()?;
        let names =
            names.iter().map(|(name, value)| (name.clone(), Rc::new(value.clone()))).collect();
        self.render(&template, &mut Context { scope: outer.scope.clone(), names })
    }
}

/// What a function costs beyond making its arguments and its result.
fn effort(name: &str, arguments: &[Value]) -> usize {
    match (name, arguments) {
        ("contains" | "index", [Value::Array(items), wanted]) => {
            items.len().saturating_mul(value::weight(wanted).0) / 8
        }
        ("split", [Value::String(separator), Value::String(text)]) => {
            text.matches(separator.as_str()).count()
        }
        (
            "jsondecode" | "yamldecode" | "manifest_decode" | "manifest_decode_multi",
            [Value::String(text)],
        ) => text.len() / 4,
        _ => 0,
    }
}

/// `None` is unknown, here and below.
fn of_collections(name: &str, arguments: &[Value]) -> Option<Value> {
    use Value::{Array, Null, Object};
    Some(match (name, arguments) {
        ("tolist" | "tomap" | "nonsensitive" | "abspath", [same]) => same.clone(),
        ("toset" | "sort", [Array(items)]) if !items.iter().any(holds_unknown) => {
            let mut items = items.clone();
            items.sort_by_cached_key(|item| scalar(item).unwrap_or_else(|| item.to_string()));
            if name == "toset" {
                items.dedup();
            }
            items.into()
        }
        ("distinct", [Array(items)]) if !items.iter().any(holds_unknown) => {
            let mut seen = HashSet::new();
            items.iter().filter(|&item| seen.insert(item)).cloned().collect()
        }
        ("compact", [Array(items)]) if items.iter().all(|item| label_of(item).is_none()) => {
            items.iter().filter(|&item| !item.is_null() && item != "").cloned().collect()
        }
        ("length", [Array(items)]) => items.len().into(),
        ("length", [Object(fields)]) if is_closed(fields) => fields.len().into(),
        ("length", [text]) => known_text(text)?.chars().count().into(),
        ("keys", [Object(fields)]) if is_closed(fields) => fields.keys().cloned().collect(),
        ("values", [Object(fields)]) if is_closed(fields) => fields.values().cloned().collect(),
        ("lookup", [Object(fields), key, default @ ..]) => {
            fields.get(&known_text(key)?).or(default.first().filter(|_| is_closed(fields)))?.clone()
        }
        ("merge", maps) => {
            let mut merged = Map::new();
            for map in maps.iter().filter(|map| !map.is_null()) {
                merged.extend(map.as_object()?.clone());
            }
            merged.into()
        }
        ("concat", lists) => lists
            .iter()
            .map(Value::as_array)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flatten()
            .cloned()
            .collect(),
        ("flatten", [list @ Array(_)]) => flatten(list)?.into(),
        ("contains", [Array(items), wanted]) => {
            selector::any(items.iter().map(|item| equal(item, wanted)))?.into()
        }
        ("index", [Array(items), wanted]) => {
            let found = items.iter().position(|item| equal(item, wanted) != Some(false))?;
            equal(&items[found], wanted).map(|_| found)?.into()
        }
        ("anytrue", [Array(items)]) => selector::any(items.iter().map(as_bool))?.into(),
        ("alltrue", [Array(items)]) => selector::all(items.iter().map(as_bool))?.into(),
        ("element", [Array(items), index]) => {
            items.get(as_index(index)?.checked_rem(items.len())?)?.clone()
        }
        ("one", [Array(items)]) if items.len() < 2 => items.first().cloned().unwrap_or(Null),
        ("slice", [Array(items), start, end]) => {
            items.get(as_index(start)?..as_index(end)?)?.into()
        }
        ("zipmap", [Array(keys), Array(values)]) => Object(
            keys.iter()
                .zip(values)
                .map(|(key, value)| Some((scalar(key)?, value.clone())))
                .collect::<Option<_>>()?,
        ),
        ("range", [end]) => (0..as_index(end).filter(|&end| end <= MAX_RANGE)?).collect(),
        ("range", [start, end]) => {
            (as_index(start)?..as_index(end).filter(|&end| end <= MAX_RANGE)?).collect()
        }
        ("min" | "max", numbers) => {
            let numbers = numbers.iter().map(as_number).collect::<Option<Vec<_>>>()?;
            value::number(numbers.into_iter().reduce(if name == "min" {
                f64::min
            } else {
                f64::max
            })?)
        }
        _ => return None,
    })
}

fn flatten(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::Array(items) => {
            Some(items.iter().map(flatten).collect::<Option<Vec<_>>>()?.concat())
        }
        other => label_of(other).is_none().then(|| vec![other.clone()]),
    }
}

fn of_text(name: &str, arguments: &[Value]) -> Option<Value> {
    // These keep an unknown part as it is, among the known ones.
    match (name, arguments) {
        ("tostring" | "tonumber" | "tobool", [Value::Null]) => return Some(Value::Null),
        ("tostring", [text]) => return scalar(text).map(Value::from),
        ("tonumber", [text]) => return as_number(text).map(value::number),
        ("tobool", [text]) => return as_bool(text).map(Value::from),
        ("format", [pattern, values @ ..]) => {
            return format(&known_text(pattern)?, values).map(Value::from);
        }
        ("trimspace", [text]) => return Some(scalar(text)?.trim().into()),
        ("chomp", [text]) => return Some(scalar(text)?.trim_end_matches(['\r', '\n']).into()),
        ("join", [separator, Value::Array(items)]) => {
            let separator = scalar(separator)
                .filter(|separator| separator.len().saturating_mul(items.len()) < MAX_TEXT)?;
            return Some(
                items.iter().map(scalar).collect::<Option<Vec<_>>>()?.join(&separator).into(),
            );
        }
        ("indent", [width, text]) => {
            let margin = " ".repeat(as_index(width).filter(|&width| width < MAX_RANGE)?);
            return replace(&scalar(text)?, "\n", &format!("\n{margin}"));
        }
        _ => {}
    }
    let texts: Vec<String> = arguments.iter().map(known_text).collect::<Option<_>>()?;
    Some(match (name, &texts[..]) {
        ("lower", [text]) => text.to_lowercase().into(),
        ("upper", [text]) => text.to_uppercase().into(),
        ("basename", [path]) => paths::split(path).1.into(),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix.as_str()).unwrap_or(text).into(),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix.as_str()).unwrap_or(text).into(),
        ("startswith", [text, prefix]) => text.starts_with(prefix.as_str()).into(),
        ("endswith", [text, suffix]) => text.ends_with(suffix.as_str()).into(),
        ("strcontains", [text, part]) => text.contains(part.as_str()).into(),
        ("split", [separator, text]) if !separator.is_empty() => {
            text.split(separator.as_str()).collect()
        }
        // Between slashes it is a regular expression.
        ("replace", [text, old, new]) if old.len() < 2 || !old.starts_with('/') => {
            replace(text, old, new)?
        }
        _ => return None,
    })
}

fn replace(text: &str, old: &str, new: &str) -> Option<Value> {
    (text.matches(old).count().saturating_mul(new.len()) < MAX_TEXT)
        .then(|| text.replace(old, new).into())
}

fn format(pattern: &str, values: &[Value]) -> Option<String> {
    let (mut text, mut values, mut characters) = (String::new(), values.iter(), pattern.chars());
    while let Some(character) = characters.next() {
        match (character == '%').then(|| characters.next()) {
            None | Some(Some('%')) => text.push(character),
            Some(Some('s' | 'd' | 'v')) => text.push_str(&scalar(values.next()?)?),
            Some(_) => return None,
        }
    }
    Some(text)
}

fn of_encodings(name: &str, arguments: &[Value]) -> Option<Value> {
    let [only] = arguments else { return None };
    match name {
        // JSON is YAML, and all that is done with the text is to read it again.
        "jsonencode" | "yamlencode" => {
            Some(if is_unknown(only) { only.clone() } else { only.to_string().into() })
        }
        "jsondecode" | "yamldecode" | "manifest_decode" => documents(only)?.pop(),
        "manifest_decode_multi" => Some(documents(only)?.into()),
        _ => None,
    }
}

pub(crate) fn documents(text: &Value) -> Option<Vec<Value>> {
    if label_of(text).is_some() {
        return None;
    }
    read_values(text.as_str()?, "").ok()
}
