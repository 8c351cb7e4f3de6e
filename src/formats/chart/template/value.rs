//! The values of a template, some of which cannot be known beforehand.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use serde_json::Value as Json;

/// Stands for text that cannot be known. Marks are private-use characters, so they travel through text functions.
pub(crate) const UNKNOWN: char = '\u{f8f0}';
/// Stands for text that is made afresh at each render, such as a password or a certificate.
pub(crate) const GENERATED: char = '\u{f8f1}';
/// Stands for text that was read from a looked-up object.
pub(crate) const LIVE: char = '\u{f8f2}';
/// Ends a line that is rendered only if a condition holds which cannot be known.
pub(crate) const DOUBT: char = '\u{f8f3}';
pub(crate) const MARKS: [char; 4] = [LIVE, GENERATED, UNKNOWN, DOUBT];

/// A step of the budget pays for this much text.
const BYTES_PER_STEP: usize = 16;
const LONG_NAME: usize = 64;
/// Maps can hold themselves.
const DEEPEST_VALUE: usize = 48;

/// Lists and maps live in the [`Heap`], so that no value is dropped recursively.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Nil,
    /// The nil of a key that a map lacks. Go refuses it where it would pass over `Nil`.
    Absent,
    Bool(bool),
    Number(f64),
    Text(Text),
    List(usize),
    Map(usize),
    /// Anything at all. The mark says where it is from.
    Opaque(char),
}

/// Text that is searched for marks once, when it is made and paid for, so that passing it around is free.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Text {
    pub letters: Rc<str>,
    mark: Option<char>,
    truth: Option<bool>,
}

impl<T: Into<Rc<str>>> From<T> for Text {
    fn from(letters: T) -> Self {
        let letters: Rc<str> = letters.into();
        let mark = if letters.is_ascii() {
            None
        } else {
            MARKS.into_iter().find(|&mark| letters.contains(mark))
        };
        let is_open = mark.is_some()
            && (letters.contains(DOUBT) || letters.chars().all(|letter| letter == UNKNOWN));
        let truth = (!is_open).then_some(!letters.is_empty());
        Self { letters, mark: mark.map(|mark| if mark == DOUBT { UNKNOWN } else { mark }), truth }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.letters
    }
}

impl Value {
    pub const UNKNOWN: Self = Self::Opaque(UNKNOWN);

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil | Self::Absent)
    }

    /// What is not known about it, leaving aside what a list or map holds.
    pub fn mark(&self) -> Option<char> {
        match self {
            Self::Opaque(mark) => Some(*mark),
            Self::Text(text) => text.mark,
            _ => None,
        }
    }

    /// Text that is wholly known.
    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Text(text) if self.mark().is_none() => Some(text),
            _ => None,
        }
    }

    /// As Sprig casts: what is no number counts as zero.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Bool(flag) => Some(f64::from(*flag)),
            _ if self.mark().is_some() => None,
            other => Some(other.known().and_then(|text| text.parse().ok()).unwrap_or_default()),
        }
    }

    pub fn count(&self) -> Option<usize> {
        self.number().filter(|number| *number >= 0.0).map(|number| number as usize)
    }

    /// What is left of a value that is assigned only perhaps.
    pub fn doubted(&self) -> Self {
        Self::Opaque(self.mark().unwrap_or(UNKNOWN))
    }
}

#[derive(Clone, Default)]
pub(super) struct Map {
    pub entries: BTreeMap<Rc<str>, Value>,
    /// The mark of the keys that it may have besides.
    pub rest: Option<char>,
}

/// Holds lists and maps, and the budget that every step and every allocation is paid from.
pub(super) struct Heap {
    lists: Vec<Rc<[Value]>>,
    maps: Vec<Map>,
    pub budget: usize,
}

impl Heap {
    pub fn new(budget: usize) -> Self {
        Self { lists: Vec::new(), maps: Vec::new(), budget }
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(steps);
        (self.budget > 0).then_some(())
    }

    pub fn spend_bytes(&mut self, bytes: usize) -> Option<()> {
        self.spend(bytes / BYTES_PER_STEP + 1)
    }

    /// Pays for comparing a name, which only an absurd one makes cost anything.
    pub fn spend_on_name(&mut self, name: &str, comparisons: usize) -> Option<()> {
        self.spend((name.len() / LONG_NAME).saturating_mul(comparisons))
    }

    /// Pays for reading a value once.
    pub fn spend_on(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Text(text) => self.spend_bytes(text.len()),
            Value::List(list) => self.spend(self.lists[*list].len()),
            _ => self.spend(1),
        }
    }

    pub fn text(&mut self, text: &str) -> Value {
        self.spend_bytes(text.len()).map_or(Value::UNKNOWN, |()| Value::Text(text.into()))
    }

    pub fn list(&mut self, items: Vec<Value>) -> Value {
        self.spend(2 * items.len() + 2);
        self.lists.push(items.into());
        Value::List(self.lists.len() - 1)
    }

    pub fn map(&mut self, map: Map) -> Value {
        self.spend(3 * map.entries.len() + 16);
        self.maps.push(map);
        Value::Map(self.maps.len() - 1)
    }

    pub fn map_of<'k>(&mut self, entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
        self.map(Map {
            entries: entries.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            rest: None,
        })
    }

    pub fn items(&self, value: &Value) -> Option<Rc<[Value]>> {
        if let Value::List(list) = value { Some(self.lists[*list].clone()) } else { None }
    }

    /// A copy of a map's entries.
    pub fn entries(&mut self, value: &Value) -> Option<Map> {
        let Value::Map(map) = value else { return None };
        self.spend(self.maps[*map].entries.keys().map(|key| 1 + key.len() / LONG_NAME).sum())?;
        Some(self.maps[*map].clone())
    }

    pub fn map_mut(&mut self, value: &Value) -> Option<&mut Map> {
        if let Value::Map(map) = value { Some(&mut self.maps[*map]) } else { None }
    }

    pub fn get(&self, from: &Value, key: &str) -> Value {
        match from {
            Value::Map(map) => {
                let Map { entries, rest } = &self.maps[*map];
                entries.get(key).cloned().unwrap_or(rest.map_or(Value::Absent, Value::Opaque))
            }
            other => Value::Opaque(other.mark().unwrap_or(UNKNOWN)),
        }
    }

    /// Whether `if` takes it as true. What is looked up or generated is taken to be there.
    pub fn truth(&self, value: &Value) -> Option<bool> {
        match value {
            Value::Nil | Value::Absent => Some(false),
            Value::Bool(flag) => Some(*flag),
            Value::Number(number) => Some(*number != 0.0),
            Value::Text(text) => text.truth,
            Value::List(list) => Some(!self.lists[*list].is_empty()),
            Value::Map(map) if self.maps[*map].entries.is_empty() => {
                self.maps[*map].rest.map_or(Some(false), |mark| self.truth(&Value::Opaque(mark)))
            }
            Value::Map(_) => Some(true),
            Value::Opaque(mark) => (*mark != UNKNOWN).then_some(true),
        }
    }

    pub fn load(&mut self, json: &Json) -> Value {
        self.load_within(json, DEEPEST_VALUE)
    }

    fn load_within(&mut self, json: &Json, room: usize) -> Value {
        match json {
            _ if room == 0 || self.budget == 0 => Value::UNKNOWN,
            Json::Null => Value::Absent,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(number) => Value::Number(number.as_f64().unwrap_or_default()),
            Json::String(text) => match text.parse() {
                Ok(mark @ (UNKNOWN | GENERATED | LIVE)) => Value::Opaque(mark),
                _ => self.text(text),
            },
            Json::Array(items) => {
                let items = items.iter().map(|item| self.load_within(item, room - 1)).collect();
                self.list(items)
            }
            Json::Object(fields) => {
                let mut map = Map::default();
                for (key, value) in fields {
                    match key.parse() {
                        Ok(mark @ (UNKNOWN | LIVE)) => map.rest = Some(mark),
                        _ => drop(
                            map.entries
                                .insert(key.as_str().into(), self.load_within(value, room - 1)),
                        ),
                    }
                }
                self.map(map)
            }
        }
    }

    /// The reverse of `load`. A mark is a string, and the rest of a map is a key.
    pub fn json(&mut self, value: &Value) -> Option<Json> {
        self.json_within(value, DEEPEST_VALUE)
    }

    fn json_within(&mut self, value: &Value, room: usize) -> Option<Json> {
        let room = room.checked_sub(1)?;
        self.spend(4).and(self.spend_on(value))?;
        Some(match value {
            Value::Nil | Value::Absent => Json::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Number(number) if number.fract() == 0.0 => (*number as i64).into(),
            Value::Number(number) => (*number).into(),
            Value::Text(text) => (**text).into(),
            Value::Opaque(mark) => mark.to_string().into(),
            Value::List(_) => self
                .items(value)?
                .iter()
                .map(|item| self.json_within(item, room))
                .collect::<Option<Json>>()?,
            Value::Map(_) => {
                let Map { entries, rest } = self.entries(value)?;
                let mut fields = serde_json::Map::new();
                for (key, inner) in entries {
                    self.spend_bytes(key.len())?;
                    fields.insert(key.to_string(), self.json_within(&inner, room)?);
                }
                fields.extend(rest.map(|mark| (mark.to_string(), mark.to_string().into())));
                fields.into()
            }
        })
    }

    /// As `%v` prints it.
    pub fn print(&mut self, value: &Value) -> String {
        self.spend_on(value)
            .and_then(|()| self.json(value))
            .map_or(UNKNOWN.into(), |json| printed(&json))
    }
}

fn printed(json: &Json) -> String {
    match json {
        Json::Null => "<nil>".into(),
        Json::String(text) => text.clone(),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(printed).collect::<Vec<_>>().join(" "))
        }
        Json::Object(fields) => {
            let pairs: Vec<_> =
                fields.iter().map(|(key, value)| format!("{key}:{}", printed(value))).collect();
            format!("map[{}]", pairs.join(" "))
        }
        other => other.to_string(),
    }
}
