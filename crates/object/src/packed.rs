//! An object kept as JSON text, of which only the parts that are asked for become values.
//!
//! As a tree of small maps an object takes twenty times the room of its text, and the analysis reads little of it.

use std::sync::OnceLock;

use serde_json::Value;

use crate::Json;
use crate::json::path_hash;

/// Fields this deep can be read on their own, such as `spec.template.spec` or one label.
const DEPTH: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Packed {
    text: Box<str>,
    /// In order of their paths.
    parts: Box<[Part]>,
    whole: OnceLock<Value>,
}

#[derive(Clone, Debug)]
struct Part {
    path: u64,
    start: u32,
    end: u32,
    value: OnceLock<Box<Value>>,
}

impl Packed {
    pub fn new(json: &Value) -> Option<Self> {
        let (mut text, mut parts) = (Vec::with_capacity(1024), Vec::with_capacity(64));
        write(json, &mut Vec::new(), &mut text, &mut parts)?;
        parts.sort_unstable_by_key(|part| part.path);
        Some(Self {
            text: str::from_utf8(&text).ok()?.into(),
            parts: parts[..].into(),
            whole: OnceLock::new(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn whole(&self) -> &Value {
        self.whole.get_or_init(|| self.to_value())
    }

    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The field at no more than three keys.
    pub fn get(&self, keys: &[&str]) -> &Value {
        let Ok(found) = self.parts.binary_search_by_key(&path_hash(keys), |part| part.path) else {
            return &Value::Null;
        };
        let Part { start, end, value, .. } = &self.parts[found];
        value.get_or_init(|| {
            serde_json::from_str(&self.text[*start as usize..*end as usize]).unwrap_or_default()
        })
    }

    /// Frees the parts that have been read.
    pub fn forget(&mut self) {
        self.parts.iter_mut().for_each(|part| drop(part.value.take()));
    }
}

impl Json for Packed {
    fn at(&self, path: &str) -> &Value {
        let (mut keys, mut rest) = ([""; DEPTH], path);
        for depth in 0..DEPTH {
            let Some(dot) = rest.bytes().position(|byte| byte == b'.') else {
                keys[depth] = rest;
                return self.get(&keys[..=depth]);
            };
            (keys[depth], rest) = (&rest[..dot], &rest[dot + 1..]);
        }
        self.get(&keys).at(rest)
    }
}

/// `None` if the text is too long for a part to say where it is.
fn write<'v>(
    value: &'v Value,
    keys: &mut Vec<&'v str>,
    text: &mut Vec<u8>,
    parts: &mut Vec<Part>,
) -> Option<()> {
    let Some(fields) = value.as_object().filter(|_| keys.len() < DEPTH) else {
        return serde_json::to_writer(text, value).ok();
    };
    text.push(b'{');
    for (position, (key, inner)) in fields.iter().enumerate() {
        text.extend((position > 0).then_some(b','));
        serde_json::to_writer(&mut *text, key).ok()?;
        text.push(b':');
        let start = u32::try_from(text.len()).ok()?;
        keys.push(key);
        write(inner, keys, text, parts)?;
        parts.push(Part {
            path: path_hash(keys),
            start,
            end: u32::try_from(text.len()).ok()?,
            value: OnceLock::new(),
        });
        keys.pop();
    }
    text.push(b'}');
    Some(())
}
