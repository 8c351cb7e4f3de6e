//! Calls: the functions that reach beyond their arguments, and the way to all others.

use waitknot_object::kinds;

use super::value::{GENERATED, Heap, LIVE, UNKNOWN, Value};
use super::{
    MOST_EVENTS, Machine, Query, collections, encodings, library, logic, patterns, text, versions,
};

/// Knows some functions. `None` means that it does not know this one, or cannot tell the result.
type Family = fn(&mut Heap, &str, &[Value]) -> Option<Value>;

const FAMILIES: [Family; 6] =
    [logic::call, text::call, collections::call, encodings::call, patterns::call, versions::call];
/// Parsing costs about this many times what copying does.
const PARSING_COST: usize = 16;

impl Machine<'_> {
    pub(super) fn call(&mut self, function: &str, arguments: &[Value]) -> Value {
        let paid = self.heap.spend_on_name(function, 1);
        if paid
            .and(arguments.iter().try_for_each(|argument| self.heap.spend_on(argument)))
            .is_none()
        {
            return Value::UNKNOWN;
        }
        if let Some((_, value)) = self.constants.iter().find(|(name, _)| *name == function) {
            return value.clone();
        }
        let function = without_must(function);
        if refuses(&function, arguments) {
            return self.fail();
        }
        let result = match (&*function, arguments) {
            ("include", [name, dot]) => {
                name.known().map(|name| self.include(name, dot)).map(|text| self.heap.text(&text))
            }
            ("tpl", [source, dot]) => self.tpl(source, dot),
            ("lookup", [_, _, _, _]) => Some(self.lookup(arguments)),
            ("fail", _) => Some(self.fail()),
            ("required", [_, value]) if value.is_nil() || value.known() == Some("") => {
                Some(self.fail())
            }
            ("required", [_, value]) => Some(value.clone()),
            ("index", [from, keys @ ..]) => {
                Some(keys.iter().fold(from.clone(), |from, key| self.index(&from, key)))
            }
            ("set", [map, key, value]) if self.doubts > 0 => collections::call(
                &mut self.heap,
                "set",
                &[map.clone(), key.clone(), value.doubted()],
            ),
            // These take a path first, and may take a default.
            ("get" | "getOrNil", [Value::Text(path), default @ .., from @ Value::Map(_)]) => {
                let found = path.split('.').fold(from.clone(), |from, key| match from {
                    Value::Absent => from,
                    _ => self.heap.get(&from, key),
                });
                Some(default.first().filter(|_| found.is_nil()).cloned().unwrap_or(found))
            }
            ("Has", [api]) => api.known().map(|api| Value::Bool(versions::is_served(api))),
            // A digest tells nothing of its text, and is how charts restart pods after a change.
            ("sha1sum" | "sha256sum" | "sha512sum" | "adler32sum", _) => Some(Value::UNKNOWN),
            (name, _) if is_random(name) => Some(Value::Opaque(GENERATED)),
            (name, _) => FAMILIES.iter().find_map(|family| family(&mut self.heap, name, arguments)),
        };
        let from = |mark| arguments.iter().any(|argument| argument.mark() == Some(mark));
        result.unwrap_or_else(|| {
            Value::Opaque([LIVE, GENERATED].into_iter().find(|&mark| from(mark)).unwrap_or(UNKNOWN))
        })
    }

    pub(super) fn include(&mut self, name: &str, dot: &Value) -> String {
        // A release record lacks the templates of subcharts.
        let found = self.heap.spend_on_name(name, 1).and_then(|()| self.library.find(name));
        let Some((file, body)) = found else { return UNKNOWN.into() };
        let outer = (self.place, self.is_in_text);
        (self.place.0, self.is_in_text) = (file, false);
        let text = self.template(body, if dot.is_nil() { &Value::Nil } else { dot });
        (self.place, self.is_in_text) = outer;
        text
    }

    fn tpl(&mut self, source: &Value, dot: &Value) -> Option<Value> {
        let Value::Text(text) = source else { return None };
        if !text.contains("{{") {
            return Some(source.clone());
        }
        self.heap.spend_bytes(text.len() * PARSING_COST)?;
        let parsed = library::parse(text)?;
        let outer = std::mem::replace(&mut self.is_in_text, true);
        let text = self.template(&parsed.body, dot);
        self.is_in_text = outer;
        Some(self.heap.text(&text))
    }

    fn lookup(&mut self, arguments: &[Value]) -> Value {
        let [api_version, kind, namespace, name] =
            [0, 1, 2, 3].map(|position| self.heap.print(&arguments[position]));
        let query =
            Query { group: kinds::group_of(&api_version).to_owned(), kind, namespace, name };
        let found = self.heap.load(&(self.cluster)(&query));
        let lookup = (query, self.site());
        if self.run.lookups.len() < MOST_EVENTS && !self.run.lookups.contains(&lookup) {
            self.run.lookups.push(lookup);
        }
        self.heap.spend(self.run.lookups.len());
        found
    }

    fn index(&mut self, from: &Value, key: &Value) -> Value {
        match (from, key.known(), self.heap.items(from)) {
            (Value::Nil | Value::Absent, ..) => self.fail(),
            (Value::Opaque(_), ..) => from.clone(),
            (_, Some(key), None) => self.heap.get(from, key),
            (.., Some(items)) if matches!(key, Value::Number(_)) => key
                .count()
                .and_then(|position| items.get(position).cloned())
                .unwrap_or_else(|| self.fail()),
            _ => key.doubted(),
        }
    }
}

/// `mustMerge` is `merge`, but for how it fails.
fn without_must(function: &str) -> std::borrow::Cow<'_, str> {
    match function.strip_prefix("must").and_then(|rest| rest.split_at_checked(1)) {
        Some((first, rest)) => (first.to_lowercase() + rest).into(),
        None => function.into(),
    }
}

fn is_random(function: &str) -> bool {
    function.starts_with("rand")
        || function.starts_with("gen")
        || ["uuidv4", "now", "shuffle", "htpasswd", "bcrypt", "encryptAES"].contains(&function)
}

/// Whether Go stops the render, because a nil stands where the function needs a string, a list or a map.
fn refuses(function: &str, arguments: &[Value]) -> bool {
    match function {
        "b64enc" | "b64dec" | "b32enc" | "b32dec" | "upper" | "lower" | "title" | "trim"
        | "trimAll" | "trimPrefix" | "trimSuffix" | "trunc" | "replace" | "contains"
        | "hasPrefix" | "hasSuffix" | "indent" | "nindent" | "split" | "splitList" | "sha1sum"
        | "sha256sum" | "fromYaml" | "fromJson" | "atoi" | "len" | "first" | "last" | "rest"
        | "regexMatch" | "regexFind" | "regexReplaceAll" | "semverCompare" | "lookup" => {
            arguments.iter().any(Value::is_nil)
        }
        "tpl" => arguments.first().is_some_and(Value::is_nil),
        "get" | "hasKey" | "keys" | "values" | "pick" | "omit" => {
            arguments.first() == Some(&Value::Absent)
        }
        "dig" => arguments.last().is_some_and(Value::is_nil),
        _ => false,
    }
}
