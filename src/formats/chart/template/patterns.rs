//! Regular expressions, with which charts clean up names and labels.

use regex_lite::{NoExpand, Regex, RegexBuilder};

use super::value::{Heap, Value};

const LARGEST_PROGRAM: usize = 32 << 10;
const COMPILING_COST: usize = 500;
const GROUPS_PER_STEP: usize = 16;

pub(super) fn call(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    let [pattern, text, rest @ ..] = arguments else { return None };
    let (function, text) = (function.strip_prefix("regex")?, text.known()?);
    let regex = compile(heap, pattern.known()?, text)?;
    let limit = |count: &Value| count.count().unwrap_or(usize::MAX);
    let pieces: Vec<&str> = match (function, rest) {
        ("Match", []) => return Some(Value::Bool(regex.is_match(text))),
        ("Find", []) => {
            return Some(heap.text(regex.find(text).map_or("", |found| found.as_str())));
        }
        ("ReplaceAll" | "ReplaceAllLiteral", [new]) => {
            let new = new.known()?;
            heap.spend_bytes((text.len() + 1).saturating_mul(new.len()))?;
            let is_literal = function.ends_with("Literal");
            let replaced = if is_literal {
                regex.replace_all(text, NoExpand(new))
            } else {
                regex.replace_all(text, new)
            };
            return Some(heap.text(&replaced));
        }
        ("FindAll", [count]) => {
            regex.find_iter(text).take(limit(count)).map(|found| found.as_str()).collect()
        }
        // Go and Rust split differently at an empty match.
        ("Split", [count]) if !regex.is_match("") => regex.splitn(text, limit(count)).collect(),
        _ => return None,
    };
    let items = pieces.into_iter().map(|piece| heap.text(piece)).collect();
    Some(heap.list(items))
}

/// Pays for the worst case, in which each match takes a search to the end of the text.
fn compile(heap: &mut Heap, pattern: &str, text: &str) -> Option<Regex> {
    // A counted repetition is written out.
    let states = if pattern.contains('{') { LARGEST_PROGRAM / 32 } else { pattern.len() };
    // Each state carries the positions of all groups.
    let groups = pattern.matches('(').count();
    let search = states.saturating_mul(text.len() + 1).saturating_mul(1 + groups / GROUPS_PER_STEP);
    heap.spend(COMPILING_COST + pattern.len()).and(heap.spend_bytes(search))?;
    let regex = RegexBuilder::new(pattern).size_limit(LARGEST_PROGRAM).build().ok()?;
    regex.find_iter(text).try_for_each(|_| heap.spend_bytes(search))?;
    Some(regex)
}
