//! The values that a root module is given, and what a variable's type makes of a value.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::expr::{Expression, ObjectKey};
use serde_json::Value;
use waitknot_object::Error;
use waitknot_object::json::scalar;

use super::Files;
use super::paths::join;
use super::scope::{Context, Evaluator, Scope};
use super::source::{self, read_text};
use super::value::{self, as_bool, as_number};

/// Reads the files that Terraform loads by itself, and then `var_files`. The last value wins.
pub(crate) fn given(
    files: &dyn Files,
    root: &Rc<Scope>,
    var_files: &[String],
) -> Result<BTreeMap<String, Value>, Error> {
    let folder = &root.module.source.folder;
    let mut names = files.list(folder);
    let is_default = |name: &str| name.trim_end_matches(".json") == "terraform.tfvars";
    names.retain(|name| {
        is_default(name) || name.trim_end_matches(".json").ends_with(".auto.tfvars")
    });
    names.sort_by_key(|name| (!is_default(name), name.clone()));

    let mut values = BTreeMap::new();
    for path in names.iter().map(|name| join(folder, name)).chain(var_files.iter().cloned()) {
        let text = read_text(files, &path)?;
        if path.ends_with(".json") {
            let parsed: BTreeMap<String, Value> = serde_json::from_str(&text)
                // The error's own text may quote a value.
                .map_err(|error| {
                    Error::new(&path, Some(error.line() as u64), "this is not a JSON object")
                })?;
            values.extend(parsed);
            continue;
        }
        let mut evaluator = Evaluator::new(files, folder, BTreeMap::new());
        for attribute in source::parse(&text, &path)?.0.attributes() {
            let name = attribute.key.as_str();
            let value = evaluator.evaluate(&attribute.value, &mut Context::of(root));
            values.insert(
                name.to_owned(),
                value.unwrap_or_else(|| value::unknown(&format!("var.{name}"))),
            );
        }
    }
    Ok(values)
}

/// Converts scalars, and fills in the defaults of optional attributes.
pub(crate) fn convert(
    evaluator: &mut Evaluator<'_>,
    value: Value,
    constraint: &Expression,
    context: &mut Context,
) -> Value {
    // A default within a type may name another variable, whose type is then converted on top of this one.
    evaluator
        .deeper(|evaluator| Some(converted(evaluator, value, constraint, context)))
        .unwrap_or_default()
}

fn converted(
    evaluator: &mut Evaluator<'_>,
    value: Value,
    constraint: &Expression,
    context: &mut Context,
) -> Value {
    let call = constraint.as_func_call();
    let name = call
        .map(|call| call.name.name.as_str())
        .or(constraint.as_variable().map(|name| name.as_str()));
    let arguments: Vec<&Expression> = call.into_iter().flat_map(|call| call.args.iter()).collect();
    match (name.unwrap_or_default(), &arguments[..], value) {
        ("optional", [inner, default], Value::Null) => {
            let default = evaluator.evaluate(default, context).unwrap_or_default();
            convert(evaluator, default, inner, context)
        }
        ("optional", [inner, ..], value) => convert(evaluator, value, inner, context),
        ("string", _, value) => scalar(&value).map_or(value, Value::from),
        ("bool", _, value) => as_bool(&value).map_or(value, Value::from),
        ("number", _, value) => as_number(&value).map_or(value, value::number),
        ("list" | "set", [inner], Value::Array(items)) => {
            items.into_iter().map(|item| convert(evaluator, item, inner, context)).collect()
        }
        ("map", [inner], Value::Object(fields)) => Value::Object(
            fields
                .into_iter()
                .map(|(key, value)| (key, convert(evaluator, value, inner, context)))
                .collect(),
        ),
        ("object", [Expression::Object(attributes)], Value::Object(mut fields))
            if value::is_closed(&fields) =>
        {
            if !evaluator.spend(attributes.len()) {
                return evaluator.fresh();
            }
            let converted = attributes.iter().filter_map(|(key, inner)| {
                let name = match key {
                    ObjectKey::Ident(name) => name.as_str(),
                    ObjectKey::Expression(quoted) => quoted.as_str()?,
                };
                Some((
                    name.to_owned(),
                    convert(
                        evaluator,
                        fields.remove(name).unwrap_or_default(),
                        inner.expr(),
                        context,
                    ),
                ))
            });
            Value::Object(converted.collect())
        }
        (.., value) => value,
    }
}
