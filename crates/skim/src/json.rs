//! Walks JSON without building it, to choose what is worth parsing. What is chosen goes to serde_json.
//!
//! Strings are given as they are written, escapes and all. `None` means that the text is not JSON.

pub(crate) struct Skimmer<'t> {
    text: &'t [u8],
    at: usize,
}

impl<'t> Skimmer<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// Visits each field of an object, and passes over any other value. `visit` must consume the field's value.
    #[inline(always)]
    pub fn fields(
        &mut self,
        mut visit: impl FnMut(&'t [u8], &mut Self) -> Option<()>,
    ) -> Option<()> {
        let mut has_more = self.opens(b'{')?;
        while has_more {
            let key = self.key()?;
            visit(key, self)?;
            has_more = self.continues()?;
        }
        Some(())
    }

    /// Visits one field of an object.
    pub fn field(
        &mut self,
        name: &[u8],
        mut visit: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.fields(|key, json| if key == name { visit(json) } else { json.skip() })
    }

    /// Visits each item of a list, and passes over any other value.
    pub fn items(&mut self, mut visit: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let mut has_more = self.opens(b'[')?;
        while has_more {
            visit(self)?;
            has_more = self.continues()?;
        }
        Some(())
    }

    /// Reads a string. Any other value reads as an empty one.
    pub fn text(&mut self, into: &mut &'t [u8]) -> Option<()> {
        *into =
            if self.peek()? == b'"' { self.string()? } else { self.skip().map(|()| &[][..])? };
        Some(())
    }

    /// The text of the value that `read` consumes.
    pub fn spanned(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<&'t [u8]> {
        self.peek()?;
        let start = self.at;
        read(self)?;
        self.text.get(start..self.at)
    }

    pub fn skip(&mut self) -> Option<()> {
        self.at = match self.peek()? {
            b'"' => end_of_string(self.text, self.at + 1)?,
            b'{' | b'[' => end_of_nest(self.text, self.at)?,
            _ => {
                self.at + self.text.get(self.at..)?.iter().position(|byte| b",]}".contains(byte))?
            }
        };
        Some(())
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                0..=b' ' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    /// Whether the next value opens with this bracket and holds something. If not, it is consumed.
    #[inline(always)]
    fn opens(&mut self, bracket: u8) -> Option<bool> {
        if self.peek()? != bracket {
            return self.skip().map(|()| false);
        }
        self.at += 1;
        let is_empty = matches!(self.peek()?, b']' | b'}');
        self.at += usize::from(is_empty);
        Some(!is_empty)
    }

    #[inline(always)]
    fn continues(&mut self) -> Option<bool> {
        match self.take()? {
            b',' => Some(true),
            b']' | b'}' => Some(false),
            _ => None,
        }
    }

    #[inline(always)]
    fn key(&mut self) -> Option<&'t [u8]> {
        let key = self.string()?;
        (self.take()? == b':').then_some(key)
    }

    #[inline(always)]
    fn string(&mut self) -> Option<&'t [u8]> {
        let start = (self.take()? == b'"').then_some(self.at)?;
        self.at = end_of_string(self.text, start)?;
        self.text.get(start..self.at - 1)
    }
}

/// The text of each item of a Kubernetes list. `None` if it is no list.
pub fn items_of(list: &[u8]) -> Option<Vec<&[u8]>> {
    let mut items = Vec::new();
    visit_items(list, |json| json.spanned(Skimmer::skip).map(|item| items.push(item)))
        .map(|()| items)
}

pub(crate) fn visit_items<'t>(
    list: &'t [u8],
    mut visit: impl FnMut(&mut Skimmer<'t>) -> Option<()>,
) -> Option<()> {
    let mut has_items = false;
    Skimmer::new(list).field(b"items", |json| {
        has_items = json.peek()? == b'[';
        json.items(&mut visit)
    })?;
    has_items.then_some(())
}

/// Just past the closing quote. Most of a list's bytes are in strings, so they are read eight at a time.
#[inline(always)]
fn end_of_string(text: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    loop {
        if let Some(&chunk) = text.get(at..)?.first_chunk() {
            let word = u64::from_le_bytes(chunk);
            let (quotes, escapes) = (word ^ (ONES * b'"' as u64), word ^ (ONES * b'\\' as u64));
            // The lowest bit that is left marks the first zero byte of either.
            let found = (quotes.wrapping_sub(ONES) & !quotes
                | escapes.wrapping_sub(ONES) & !escapes)
                & (ONES << 7);
            at += found.trailing_zeros() as usize / 8;
            if found == 0 {
                continue;
            }
        }
        match *text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// Just past the bracket that closes the one at `at`.
fn end_of_nest(text: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        let byte = *text.get(at)?;
        at += 1;
        // A square bracket is a curly one but for this bit.
        match byte | 0x20 {
            b'"' => at = end_of_string(text, at)?,
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' => depth -= 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = prop::collection::vec(
            prop::sample::select(&['a', '"', '\\', ']', '{', ',', '\n', 'é'][..]),
            0..20,
        )
        .prop_map(String::from_iter);
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i32>().prop_map(Value::from),
            text.clone().prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 40, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text.clone(), inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    fn rebuild(json: &mut Skimmer<'_>) -> Option<Value> {
        let (mut items, mut fields) = (Vec::new(), serde_json::Map::new());
        match json.peek()? {
            b'[' => {
                json.items(|json| rebuild(json).map(|item| items.push(item))).map(|()| items.into())
            }
            b'{' => {
                json.fields(|key, json| {
                    let key = serde_json::from_slice(&[b"\"", key, b"\""].concat()).ok()?;
                    fields.insert(key, serde_json::from_slice(json.spanned(Skimmer::skip)?).ok()?);
                    Some(())
                })?;
                Some(fields.into())
            }
            _ => serde_json::from_slice(json.spanned(Skimmer::skip)?).ok(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn sees_what_serde_json_sees_and_refuses_every_cut(value in any_json()) {
            let list = Value::from(vec![value]);
            for text in [format!("{list}"), format!("{list:#}")].map(String::into_bytes) {
                prop_assert_eq!(rebuild(&mut Skimmer::new(&text)), Some(list.clone()));
                prop_assert!((0..text.len()).all(|cut| Skimmer::new(&text[..cut]).items(Skimmer::skip).is_none()));
            }
        }
    }
}
