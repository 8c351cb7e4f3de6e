//! Functions that make text. Marks pass through them.

use super::value::{Heap, Value};

pub(super) fn call(heap: &mut Heap, function: &str, arguments: &[Value]) -> Option<Value> {
    let text = match (function, arguments) {
        ("printf", [Value::Text(format), rest @ ..]) => printf(heap, format, rest)?,
        ("print", _) => print(heap, arguments),
        ("println", _) => each(heap, arguments, |text| text).join(" ") + "\n",
        ("toString", [value]) => heap.print(value),
        ("cat", _) => each(heap, arguments, |text| text).join(" "),
        ("quote", _) => each(heap, arguments, quoted).join(" "),
        ("squote", _) => each(heap, arguments, |text| format!("'{text}'")).join(" "),
        ("join", [separator, list]) => {
            let items = heap.items(list).unwrap_or_else(|| [list.clone()].into());
            heap.spend_bytes(items.len().saturating_mul(separator.known()?.len()))?;
            each(heap, &items, |text| text).join(separator.known()?)
        }
        (_, [options @ .., subject @ Value::Text(text)]) => {
            rewrite(heap, function, options, text, subject.known())?
        }
        ("indent" | "nindent", [width, Value::Opaque(mark)]) => {
            rewrite(heap, function, std::slice::from_ref(width), &mark.to_string(), None)?
        }
        _ => return None,
    };
    Some(heap.text(&text))
}

fn rewrite(
    heap: &mut Heap,
    function: &str,
    options: &[Value],
    text: &str,
    known: Option<&str>,
) -> Option<String> {
    Some(match (function, options) {
        ("upper", []) => text.to_uppercase(),
        ("lower", []) => text.to_lowercase(),
        ("trim", []) => text.trim().to_owned(),
        // Argo CD's and the Flux Operator's. They transliterate and shorten in ways of their own.
        ("normalize" | "slugify", []) => {
            let is_kept =
                |c: char| c.is_ascii_alphanumeric() || (c == '.' && function == "normalize");
            let simple = known.filter(|text| text.is_ascii() && !text.contains(['&', '@', '_']))?;
            let name = simple.to_lowercase().replace(|c| !is_kept(c), "-");
            Some(name.trim_matches(['-', '.']).to_owned()).filter(|name| !name.contains("--"))?
        }
        ("nospace", []) => text.split_whitespace().collect(),
        ("base", []) => known?.trim_end_matches('/').rsplit('/').next()?.to_owned(),
        ("title", []) => text.split_inclusive([' ', '-']).map(capitalised).collect(),
        ("trimPrefix", [part]) => text.strip_prefix(part.known()?).unwrap_or(text).to_owned(),
        ("trimSuffix", [part]) => text.strip_suffix(part.known()?).unwrap_or(text).to_owned(),
        ("trimAll", [letters]) => {
            let letters = letters.known()?;
            heap.spend_bytes(text.len().saturating_mul(letters.len()))?;
            text.trim_matches(|letter| letters.contains(letter)).to_owned()
        }
        ("trunc", [_]) if known.is_none() => text.to_owned(),
        ("trunc", [length]) => match length.number()? {
            length if length < 0.0 => {
                text.get(text.len().saturating_sub(-length as usize)..)?.to_owned()
            }
            length => text.get(..text.len().min(length as usize))?.to_owned(),
        },
        ("substr", [start, end]) => known?
            .get(start.count().unwrap_or(0)..end.count().unwrap_or(usize::MAX).min(text.len()))?
            .to_owned(),
        ("replace", [old, Value::Text(new)]) => {
            heap.spend_bytes(text.matches(old.known()?).count().saturating_mul(new.len()))?;
            text.replace(old.known()?, new)
        }
        ("repeat", [times]) => {
            heap.spend_bytes(text.len().max(1).saturating_mul(times.count()?))?;
            text.repeat(times.count()?)
        }
        ("indent" | "nindent", [width]) => {
            heap.spend_bytes(width.count()?.saturating_mul(text.split('\n').count()))?;
            let margin = format!("\n{}", " ".repeat(width.count()?));
            let start = if function == "indent" { &margin[1..] } else { &margin };
            format!("{start}{}", text.replace('\n', &margin))
        }
        _ => return None,
    })
}

pub(super) fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// JSON's escapes are YAML's, and leave marks as they are.
pub(super) fn quoted(text: String) -> String {
    serde_json::Value::String(text).to_string()
}

fn each(heap: &mut Heap, values: &[Value], shape: fn(String) -> String) -> Vec<String> {
    values.iter().filter(|value| !value.is_nil()).map(|value| shape(heap.print(value))).collect()
}

/// Go puts a space between two operands of which neither is a string.
fn print(heap: &mut Heap, values: &[Value]) -> String {
    let is_text = |value: &Value| matches!(value, Value::Text(_) | Value::Opaque(_));
    let mut text = String::new();
    for (position, value) in values.iter().enumerate() {
        if position > 0 && !is_text(value) && !is_text(&values[position - 1]) {
            text.push(' ');
        }
        text += &heap.print(value);
    }
    text
}

/// Knows the verbs without flags, which are those that names are built with.
fn printf(heap: &mut Heap, format: &str, arguments: &[Value]) -> Option<String> {
    let (mut text, mut letters, mut arguments) = (String::new(), format.chars(), arguments.iter());
    while let Some(letter) = letters.next() {
        if letter != '%' {
            text.push(letter);
            continue;
        }
        let verb = letters.next()?;
        if verb == '%' {
            text.push(verb);
            continue;
        }
        let argument = arguments.next()?;
        text += &match (verb, argument) {
            ('s' | 'd' | 'q' | 't', Value::Nil | Value::Absent) => format!("%!{verb}(<nil>)"),
            ('q', Value::Text(_) | Value::Opaque(_)) => quoted(heap.print(argument)),
            ('v', _)
            | ('s', Value::Text(_))
            | ('d', Value::Number(_))
            | ('t', Value::Bool(_))
            | ('s' | 'd' | 't', Value::Opaque(_)) => heap.print(argument),
            _ => return None,
        };
    }
    arguments.next().is_none().then_some(text)
}
