//! What a scalar's text means, by YAML 1.1 as Kubernetes' tools read it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Number, Value};

use crate::tokens::Form;

pub(super) fn value(text: String, form: Form) -> Value {
    let meant = match form {
        Form::Plain => word(&text).or_else(|| number(&text).map(Value::Number)),
        Form::Text => None,
        Form::Base64 => {
            let bytes = BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>());
            bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()).map(Value::String)
        }
    };
    meant.unwrap_or(Value::String(text))
}

fn word(text: &str) -> Option<Value> {
    let is_any = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match text.len() {
        6.. => None,
        _ if is_any(&["true", "yes", "y", "on"]) => Some(true.into()),
        _ if is_any(&["false", "no", "n", "off"]) => Some(false.into()),
        _ => is_any(&["", "~", "null"]).then_some(Value::Null),
    }
}

/// What JSON cannot hold, such as `.inf`, stays text.
fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let plain = unsigned.replace('_', "");
    let is_whole = plain.bytes().all(|byte| byte.is_ascii_digit());
    let (radix, digits) = match plain.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &plain[2..]),
        [b'0', b'o' | b'O', ..] => (8, &plain[2..]),
        [b'0', b'b' | b'B', ..] => (2, &plain[2..]),
        [b'0', ..] if is_whole => (8, &*plain),
        _ => (10, &*plain),
    };
    let is_negative = text.starts_with('-');
    let whole = u64::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
        .and_then(|size| {
            if is_negative {
                0_i64.checked_sub_unsigned(size).map(Number::from)
            } else {
                Some(size.into())
            }
        });
    let fraction = || {
        plain
            .parse()
            .ok()
            .filter(|_| radix == 10)
            .map(|size: f64| if is_negative { -size } else { size })
    };
    whole.or_else(|| Number::from_f64(fraction()?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn plain_text_is_a_word_a_number_or_itself() {
        let meanings = json!({
            "": null, "~": null, "Null": null, "on": true, "N": false, "True": true, "0": 0, "-12": -12, "+7": 7,
            "1_000": 1000, "0644": 420, "0o17": 15, "0x1F": 31, "0b11": 3, "1.5": 1.5, "-.5": -0.5, "1e3": 1000.0,
            "18446744073709551615": u64::MAX, "18446744073709551616": 18_446_744_073_709_551_616.0,
        });
        for (text, meant) in meanings.as_object().unwrap() {
            assert_eq!(&value(text.clone(), Form::Plain), meant, "{text}");
            assert_eq!(value(text.clone(), Form::Text), **text);
        }
        for text in [
            "089", "1.2.3", "10m", ".inf", "inf", "nan", "1e999", "-", ".", "0x", "0x+1", "12:30",
            "none",
        ] {
            assert_eq!(value(text.into(), Form::Plain), text);
        }
        assert_eq!(value("aGV5\nIQ==".into(), Form::Base64), "hey!");
    }
}
