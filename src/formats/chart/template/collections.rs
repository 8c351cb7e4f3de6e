//! Functions of lists and maps.

use super::logic::equal;
use super::value::{Heap, LIVE, Map, UNKNOWN, Value};

const DEEPEST_MERGE: usize = 32;

pub(super) fn call(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    match (function, arguments) {
        ("len", [value]) => Some(Value::Number(match value.known() {
            Some(text) => text.len(),
            None => rounds(heap, value).filter(|_| value.mark().is_none())?.len(),
        } as f64)),
        ("first", [list]) => Some(heap.items(list)?.first().cloned().unwrap_or(Value::Nil)),
        ("last", [list]) => Some(heap.items(list)?.last().cloned().unwrap_or(Value::Nil)),
        ("deepCopy", [value]) => heap.json(value).map(|json| heap.load(&json)),
        _ => match new_list(heap, function, arguments) {
            Some(items) => Some(heap.list(items)),
            None => of_maps(heap, function, arguments),
        },
    }
}

/// The key and the element of each round of a `range`, if they are known.
pub(super) fn rounds(heap: &mut Heap, subject: &Value) -> Option<Vec<[Value; 2]>> {
    let numbered = |items: &[Value]| {
        (0..).zip(items).map(|(at, item)| [Value::Number(at.into()), plain(item)]).collect()
    };
    heap.spend_on(subject)?;
    match subject {
        Value::Nil | Value::Absent => Some(Vec::new()),
        Value::Opaque(LIVE) => Some(vec![[subject.clone(), subject.clone()]]),
        Value::List(_) => Some(numbered(&heap.items(subject)?)),
        Value::Number(_) => Some(numbered(&numbers(heap, 0, subject.count()?)?)),
        _ => {
            let map = heap.entries(subject).filter(|map| map.rest != Some(UNKNOWN))?;
            Some(
                map.entries
                    .into_iter()
                    .map(|(key, value)| [Value::Text(key.into()), plain(&value)])
                    .collect(),
            )
        }
    }
}

fn plain(value: &Value) -> Value {
    if value.is_nil() { Value::Nil } else { value.clone() }
}

fn numbers(heap: &mut Heap, start: usize, end: usize) -> Option<Vec<Value>> {
    heap.spend(end.saturating_sub(start).saturating_mul(4))?;
    Some((start..end).map(|number| Value::Number(number as f64)).collect())
}

fn new_list(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Vec<Value>> {
    let items = |heap: &Heap, position: usize| Some(heap.items(arguments.get(position)?)?.to_vec());
    Some(match (function, arguments) {
        ("list" | "tuple", _) => arguments.to_vec(),
        ("append" | "push", [_, item]) => [items(heap, 0)?, vec![item.clone()]].concat(),
        ("prepend", [_, item]) => [vec![item.clone()], items(heap, 0)?].concat(),
        ("concat", _) => {
            (0..arguments.len()).map(|at| items(heap, at)).collect::<Option<Vec<_>>>()?.concat()
        }
        ("rest", [_]) => items(heap, 0)?.into_iter().skip(1).collect(),
        ("initial", [_]) => {
            items(heap, 0)?.split_last().map(|(_, others)| others.to_vec()).unwrap_or_default()
        }
        ("reverse", [_]) => items(heap, 0)?.into_iter().rev().collect(),
        ("slice", [_, start]) => items(heap, 0)?.get(start.count()?..)?.to_vec(),
        ("slice", [_, start, end]) => items(heap, 0)?.get(start.count()?..end.count()?)?.to_vec(),
        ("compact", [_]) => {
            items(heap, 0)?.into_iter().filter(|item| heap.truth(item) != Some(false)).collect()
        }
        ("until", [end]) => numbers(heap, 0, end.count()?)?,
        ("untilStep", [start, end, Value::Number(1.0)]) => {
            numbers(heap, start.count()?, end.count()?)?
        }
        ("without", [_, unwanted @ ..]) => {
            distinct(heap, items(heap, 0)?, unwanted.to_vec(), false)?
        }
        ("uniq", [_]) => distinct(heap, items(heap, 0)?, Vec::new(), true)?,
        ("toStrings" | "sortAlpha", [_]) => {
            let mut texts: Vec<String> =
                items(heap, 0)?.iter().map(|item| heap.print(item)).collect();
            if function == "sortAlpha" {
                texts.sort();
            }
            texts.iter().map(|text| heap.text(text)).collect()
        }
        ("splitList", [separator, text]) => pieces(heap, separator, text)?,
        ("keys", [map]) => rounds(heap, map)?.into_iter().map(|[key, _]| key).collect(),
        ("values", [map]) => rounds(heap, map)?.into_iter().map(|[_, value]| value).collect(),
        ("pluck", [key, maps @ ..]) => {
            let key = key.known()?;
            heap.spend_on_name(key, maps.len())?;
            maps.iter().map(|map| heap.get(map, key)).filter(|value| !value.is_nil()).collect()
        }
        _ => return None,
    })
}

fn distinct(
    heap: &mut Heap,
    items: Vec<Value>,
    mut seen: Vec<Value>,
    remembers: bool,
) -> Option<Vec<Value>> {
    let mut kept = Vec::new();
    for item in items {
        let answers: Vec<bool> =
            seen.iter().map(|other| equal(heap, &item, other)).collect::<Option<_>>()?;
        if !answers.contains(&true) {
            seen.extend(remembers.then(|| item.clone()));
            kept.push(item);
        }
    }
    Some(kept)
}

fn pieces(heap: &mut Heap, separator: &Value, text: &Value) -> Option<Vec<Value>> {
    let (separator, text) =
        (separator.known().filter(|separator| !separator.is_empty())?, text.known()?);
    heap.spend(text.matches(separator).count() * 4)?;
    Some(text.split(separator).map(|piece| heap.text(piece)).collect())
}

fn of_maps(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    match (function, arguments) {
        ("dict", _) => {
            let mut map = Map::default();
            for pair in arguments.chunks(2) {
                let key = if pair[0].mark().is_some() {
                    pair[0].clone()
                } else {
                    Value::Text(heap.print(&pair[0]).into())
                };
                put(&mut map, &key, pair.get(1).cloned().unwrap_or(Value::Text("".into())));
            }
            Some(heap.map(map))
        }
        ("set", [map, key, value]) => {
            put(heap.map_mut(map)?, key, value.clone());
            Some(map.clone())
        }
        ("unset", [map, key]) => {
            heap.map_mut(map)?.entries.remove(key.known()?);
            Some(map.clone())
        }
        ("get", [Value::Nil, _]) => Some(heap.text("")),
        ("get", [map, key]) => Some(heap.get(map, key.known()?))
            .filter(|found| !found.is_nil())
            .or(Some(heap.text(""))),
        ("dig", [keys @ .., fallback, map]) => {
            let mut found = map.clone();
            for key in keys {
                found = heap.get(&found, key.known()?);
                if found.is_nil() {
                    return Some(fallback.clone());
                }
            }
            Some(found)
        }
        ("pick" | "omit", [map, keys @ ..]) => {
            let keys: std::collections::BTreeSet<&str> =
                keys.iter().map(Value::known).collect::<Option<_>>()?;
            let mut map = heap.entries(map)?;
            map.entries.retain(|key, _| keys.contains(&**key) == (function == "pick"));
            Some(heap.map(map))
        }
        ("split", [separator, text]) => {
            let numbered = (0..).zip(pieces(heap, separator, text)?);
            let entries = numbered
                .map(|(position, piece): (usize, _)| (format!("_{position}").into(), piece))
                .collect();
            Some(heap.map(Map { entries, rest: None }))
        }
        ("merge" | "mergeOverwrite", [first, others @ ..]) => {
            let target = if first.is_nil() { heap.map(Map::default()) } else { first.clone() };
            for other in others.iter().filter(|other| !other.is_nil()) {
                merge(heap, &target, other, function == "mergeOverwrite", DEEPEST_MERGE)?;
            }
            Some(target)
        }
        _ => None,
    }
}

fn put(map: &mut Map, key: &Value, value: Value) {
    match key {
        Value::Text(text) if key.mark().is_none() => {
            drop(map.entries.insert(text.letters.clone(), value))
        }
        _ => map.rest = Some(if key.mark() == Some(LIVE) { LIVE } else { UNKNOWN }),
    }
}

fn merge(
    heap: &mut Heap,
    target: &Value,
    source: &Value,
    overwrites: bool,
    room: usize,
) -> Option<()> {
    let Some(Map { entries, rest }) = heap.entries(source) else {
        put(heap.map_mut(target)?, source, Value::UNKNOWN);
        return Some(());
    };
    let map = heap.map_mut(target)?;
    map.rest = map.rest.or(rest);
    for (key, new) in entries {
        heap.spend(3)?;
        match (heap.map_mut(target)?.entries.get(&key).cloned(), &new) {
            (Some(old @ Value::Map(_)), Value::Map(_)) => {
                merge(heap, &old, &new, overwrites, room.checked_sub(1)?)?
            }
            (Some(old), _) if !overwrites && heap.truth(&old) != Some(false) => {}
            _ => drop(heap.map_mut(target)?.entries.insert(key, new)),
        }
    }
    Some(())
}
