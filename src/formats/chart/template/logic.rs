//! Comparisons, choices, types and arithmetic.

use std::cmp::Ordering;

use super::value::{Heap, Value};
use super::versions;

pub(super) fn call(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    if let Some(answer) = test(heap, function, arguments) {
        return Some(answer.map_or(Value::UNKNOWN, Value::Bool));
    }
    match (function, arguments) {
        ("default", [fallback]) => Some(fallback.clone()),
        ("default", [fallback, value]) => {
            Some(if heap.truth(value)? { value } else { fallback }.clone())
        }
        ("ternary", [yes, no, condition]) => {
            Some(if heap.truth(condition)? { yes } else { no }.clone())
        }
        ("coalesce", _) => {
            let first = arguments.iter().find(|value| heap.truth(value) != Some(false));
            Some(first.cloned().unwrap_or(Value::Nil))
        }
        ("kindOf", [value]) => Some(heap.text(type_names(value)?[0])),
        ("typeOf", [value]) => Some(heap.text(type_names(value)?[1])),
        _ => arithmetic(function, arguments).map(Value::Number),
    }
}

/// The answer to a test, if the function is one. The inner `None` is an answer that cannot be known.
fn test(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Option<bool>> {
    let texts = |check: fn(&str, &str) -> Option<bool>| {
        check(arguments.first()?.known()?, arguments.get(1)?.known()?)
    };
    Some(match (function, arguments) {
        ("not" | "empty", [value]) => heap.truth(value).map(|truth| !truth),
        ("all", _) => any(arguments.iter().map(|value| heap.truth(value).map(|truth| !truth)))
            .map(|found| !found),
        ("any", _) => any(arguments.iter().map(|value| heap.truth(value))),
        ("eq" | "deepEqual", [first, others @ ..]) => {
            any(others.iter().map(|other| equal(heap, first, other)))
        }
        ("ne", [first, second]) => equal(heap, first, second).map(|same| !same),
        ("lt", [first, second]) => compare(first, second).map(Ordering::is_lt),
        ("le", [first, second]) => compare(first, second).map(Ordering::is_le),
        ("gt", [first, second]) => compare(first, second).map(Ordering::is_gt),
        ("ge", [first, second]) => compare(first, second).map(Ordering::is_ge),
        ("contains", _) => texts(|part, text| Some(text.contains(part))),
        ("hasPrefix", _) => texts(|part, text| Some(text.starts_with(part))),
        ("hasSuffix", _) => texts(|part, text| Some(text.ends_with(part))),
        ("semverCompare", _) => texts(versions::satisfies),
        ("regexMatch", [_, text]) if text.known().is_none() => None,
        ("kindIs", [kind, value]) => type_names(value).map(|names| kind.known() == Some(names[0])),
        ("typeIs" | "typeIsLike", [name, value]) => {
            type_names(value).map(|names| name.known() == Some(names[1]))
        }
        ("has" | "hasKey", [_, Value::Nil | Value::Absent] | [Value::Nil, _]) => Some(false),
        ("has", [item, list]) => heap
            .items(list)
            .and_then(|items| any(items.iter().map(|other| equal(heap, item, other)))),
        ("hasKey", [map @ Value::Opaque(_), _]) => heap.truth(map),
        ("hasKey", [map, key]) => key.known().and_then(|key| {
            let map = heap.map_mut(map)?;
            let (has, rest) = (map.entries.contains_key(key), map.rest);
            match rest {
                Some(mark) if !has => heap.truth(&Value::Opaque(mark)),
                _ => Some(has),
            }
        }),
        _ => return None,
    })
}

fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

pub(super) fn equal(heap: &mut Heap, first: &Value, second: &Value) -> Option<bool> {
    heap.spend_on(second)?;
    let is_blank = |value: &Value| value.is_nil() || value.known() == Some("");
    match (first, second) {
        (marked, other) | (other, marked) if marked.mark().is_some() => {
            (is_blank(other) && heap.truth(marked)?).then_some(false)
        }
        (Value::List(_) | Value::Map(_), Value::List(_) | Value::Map(_)) => {
            Some(heap.json(first)? == heap.json(second)?)
        }
        _ => Some(first == second || (first.is_nil() && second.is_nil())),
    }
}

fn compare(first: &Value, second: &Value) -> Option<Ordering> {
    match (first, second) {
        (Value::Number(first), Value::Number(second)) => first.partial_cmp(second),
        _ => Some(first.known()?.cmp(second.known()?)),
    }
}

/// Go's kind and type. Numbers in a file of values are floats.
fn type_names(value: &Value) -> Option<[&'static str; 2]> {
    Some(match value {
        Value::Nil | Value::Absent => ["invalid", "<nil>"],
        Value::Bool(_) => ["bool"; 2],
        Value::Number(_) => ["float64"; 2],
        Value::Text(_) => ["string"; 2],
        Value::List(_) => ["slice", "[]interface {}"],
        Value::Map(_) => ["map", "map[string]interface {}"],
        Value::Opaque(_) => return None,
    })
}

fn arithmetic(function: &str, arguments: &[Value]) -> Option<f64> {
    let first = || arguments.first()?.number();
    let fold: fn(f64, f64) -> f64 = match function {
        "int" | "int64" | "atoi" => return first().map(f64::trunc),
        "float64" => return first(),
        "floor" => return first().map(f64::floor),
        "ceil" => return first().map(f64::ceil),
        "add1" => return first().map(|number| number.trunc() + 1.0),
        "add" | "addf" => |left, right| left + right,
        "sub" | "subf" => |left, right| left - right,
        "mul" | "mulf" => |left, right| left * right,
        "div" | "divf" => |left, right| left / right,
        "mod" => |left, right| left % right,
        "max" | "maxf" => f64::max,
        "min" | "minf" => f64::min,
        _ => return None,
    };
    let round = |number: f64| if function.ends_with('f') { number } else { number.trunc() };
    let numbers: Vec<f64> =
        arguments.iter().map(|value| value.number().map(round)).collect::<Option<_>>()?;
    numbers.into_iter().reduce(fold).map(round).filter(|result| result.is_finite())
}
