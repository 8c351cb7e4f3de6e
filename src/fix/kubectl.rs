//! A fix as commands against the cluster that its objects were read from.

use serde_json::{Value, json};
use waitknot_object::{Json, Object, json, kinds};

use super::{json_in_ascii, secrets};
use crate::report::{Action, Edit, Fix, value_at};

const ADVISED_FLAGS: [&str; 4] = ["--namespace", "--container", "--previous", "--reset"];

/// The `kubectl` commands that make a fix, quoted for a POSIX shell. Each has these `flags`, such as `--context=x`.
///
/// There are none for a fix that is not verified, that only a change to the source can make, or that would spell
/// out a secret.
pub fn commands(fix: &Fix, flags: &[String]) -> Vec<String> {
    if let [program, arguments @ ..] = &fix.command[..] {
        return Vec::from_iter(advised(program, arguments, flags));
    }
    let mut by_object: Vec<Vec<&Edit>> = Vec::new();
    for edit in fix.edits.iter().filter(|_| fix.verified) {
        match by_object.iter_mut().find(|edits| edits[0].target.id == edit.target.id) {
            Some(edits) => edits.push(edit),
            None => by_object.push(vec![edit]),
        }
    }
    by_object.iter().map(|edits| command(edits, flags)).collect::<Option<_>>().unwrap_or_default()
}

/// Each program has its own word for a context. One that takes no kubeconfig is left as it is.
fn advised(program: &str, arguments: &[String], flags: &[String]) -> Option<String> {
    let spelt = |flag: &String| {
        let own = crate::tools::context_flag(program)?;
        Some(flag.strip_prefix("--context=").map_or(flag.clone(), |name| format!("{own}={name}")))
    };
    let words = [program.to_owned()]
        .into_iter()
        .chain(flags.iter().filter_map(spelt))
        .chain(arguments.iter().cloned());
    // A name from the cluster must not pass for a flag.
    let is_flag = |word: &&String| word.starts_with('-');
    let is_plain =
        arguments.iter().filter(is_flag).all(|flag| ADVISED_FLAGS.contains(&flag.as_str()));
    Some(
        words.map(|word| quoted(&word)).collect::<Option<Vec<_>>>().filter(|_| is_plain)?.join(" "),
    )
}

fn command(edits: &[&Edit], flags: &[String]) -> Option<String> {
    let object = Some(&edits[0].target).filter(|object| object.stored)?;
    // With its version, so that the paths mean what they meant when it was read.
    let resource = match object.text("apiVersion")?.split_once('/') {
        Some((group, version)) => format!("{}.{version}.{group}/{}", object.kind(), object.name()),
        None => format!("{}/{}", object.kind(), object.name()),
    };
    let namespace =
        (!object.namespace().is_empty()).then(|| format!("--namespace={}", object.namespace()));
    let (verb, patch) = match edits {
        [Edit { action: Action::Delete, .. }] => ("delete", Vec::new()),
        _ => (
            "patch",
            vec!["--type=json".into(), "--patch".into(), json_in_ascii(&patch(object, edits)?)],
        ),
    };
    let start = ["kubectl".to_owned()]
        .into_iter()
        .chain(flags.iter().cloned())
        .chain([verb.to_owned(), resource]);
    let words: Vec<String> =
        start.chain(namespace).chain(patch).map(|word| quoted(&word)).collect::<Option<_>>()?;
    object.kind().starts_with(char::is_alphabetic).then(|| words.join(" "))
}

/// A JSON patch that fails, and changes nothing, if what it touches is no longer as it was read.
fn patch(object: &Object, edits: &[&Edit]) -> Option<Value> {
    let (mut current, mut operations) = (object.json().clone(), Vec::new());
    for edit in edits {
        let keys = json::keys(edit.field());
        if !can_be_patched(object, &keys)
            || matches!(edit.action, Action::Delete | Action::Move { .. })
        {
            return None;
        }
        let is_set = |depth: &usize| {
            value_at(&current, &keys[..*depth]).is_some_and(|value| !value.is_null())
        };
        let depth = (1..keys.len()).find(|depth| !is_set(depth)).unwrap_or(keys.len());
        let mut shows_a_secret = false;
        let mut test = |keys: &[&str], value: &Value| {
            shows_a_secret |= secrets::is_at(object.json(), keys);
            let operation = json!({"op": "test", "path": pointer(keys), "value": value});
            if !operations.contains(&operation) {
                operations.push(operation);
            }
        };
        for list in
            (1..depth).filter(|&at| value_at(&current, &keys[..at]).is_some_and(Value::is_array))
        {
            match value_at(&current, &keys[..=list]) {
                Some(entry) if entry["name"].is_string() && list + 1 < keys.len() => {
                    test(&[&keys[..=list], &["name"]].concat(), &entry["name"]);
                }
                Some(entry) => test(&keys[..=list], entry),
                None => {}
            }
        }
        let (keys, parent) = (&keys[..depth], &keys[..depth - 1]);
        let is_in_list = value_at(&current, parent).is_some_and(Value::is_array);
        let is_new = !is_set(&depth);
        edit.action.apply(&mut current, edit.field());
        let value = value_at(&current, keys);
        if is_new && !is_in_list && value.is_some_and(|value| value.is_object() || value.is_array())
        {
            test(keys, &Value::Null);
        }
        if shows_a_secret || (edit.action != Action::Remove && secrets::is_at(&current, keys)) {
            return None;
        }
        operations.push(match (&edit.action, is_new, is_in_list) {
            (Action::Remove, ..) => json!({"op": "remove", "path": pointer(keys)}),
            (_, true, true) => json!({"op": "add", "path": pointer(parent) + "/-", "value": value}),
            (_, true, false) => json!({"op": "add", "path": pointer(keys), "value": value}),
            (_, false, _) => json!({"op": "replace", "path": pointer(keys), "value": value}),
        });
    }
    Some(operations.into())
}

/// Some fields are immutable, and installers read hooks and waves from the source.
fn can_be_patched(object: &Object, keys: &[&str]) -> bool {
    match keys {
        [] | ["metadata", "annotations", ..] | ["spec", "podManagementPolicy"] => false,
        ["spec", "template", ..] => !object.is(kinds::JOB),
        _ => object.kind() != "Pod",
    }
}

fn pointer(keys: &[&str]) -> String {
    keys.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

/// `None` for a word that a terminal could not show as it is.
fn quoted(word: &str) -> Option<String> {
    if !word.chars().all(|c| matches!(c, ' '..='~') || c.is_alphanumeric()) {
        return None;
    }
    let is_bare = !word.is_empty()
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:@".contains(c));
    Some(if is_bare { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) })
}
