//! What templates ask about the cluster's version, answered as `helm template` does: for a recent, bare cluster.

use serde_json::json;
use waitknot_object::kinds;

use super::value::{Heap, Value};

pub(super) const KUBERNETES_MINOR: &str = "36";

type Version = [u64; 3];

pub(super) fn call(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    let ("semver", [text]) = (function, arguments) else { return None };
    let ([major, minor, patch], _) = parse(text.known()?)?;
    Some(heap.load(&json!({"Major": major, "Minor": minor, "Patch": patch, super::UNKNOWN: null})))
}

/// `api` is a group and version, perhaps with a kind.
pub(super) fn is_served(api: &str) -> bool {
    match api.split('/').collect::<Vec<_>>()[..] {
        ["v1"] | ["v1", _] | ["autoscaling", "v2", ..] => true,
        [group, "v1", ..] => kinds::is_built_in(group),
        _ => false,
    }
}

/// `semverCompare`, for versions without a pre-release and constraints without a hyphen range.
pub(super) fn satisfies(constraints: &str, version: &str) -> Option<bool> {
    if version.contains('-') {
        return None;
    }
    let (version, _) = parse(version)?;
    let mut is_met = false;
    for alternative in constraints.split("||") {
        let (mut operator, mut holds) = ("", true);
        for word in alternative.split([' ', ',']).filter(|word| !word.is_empty()) {
            let bound = word.trim_start_matches(['<', '>', '=', '!', '~', '^']);
            if bound.len() < word.len() {
                operator = &word[..word.len() - bound.len()];
            }
            if !bound.is_empty() {
                holds &= meets(version, std::mem::take(&mut operator), bound)?;
            }
        }
        is_met |= holds;
    }
    Some(is_met)
}

fn meets(version: Version, operator: &str, bound: &str) -> Option<bool> {
    let is_prerelease = bound.contains('-');
    let (bound, given) = parse(bound)?;
    let order = version[..given].cmp(&bound[..given]);
    let order = if is_prerelease && given == bound.len() {
        order.then(std::cmp::Ordering::Greater)
    } else {
        order
    };
    let shares = |parts: usize| version[..parts.min(given)] == bound[..parts.min(given)];
    Some(match operator {
        "" | "=" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "~" => order.is_ge() && shares(2),
        "^" => order.is_ge() && shares(if bound[0] == 0 { 2 } else { 1 }),
        _ => return None,
    })
}

/// The version, and how many of its numbers were given.
fn parse(text: &str) -> Option<(Version, usize)> {
    let core = text.trim_start_matches('v').split(['-', '+']).next()?;
    let (mut version, mut given) = ([0; 3], 0);
    for number in core.split('.').take_while(|number| !["x", "X", "*"].contains(number)) {
        *version.get_mut(given)? = number.parse().ok()?;
        given += 1;
    }
    Some((version, given))
}
