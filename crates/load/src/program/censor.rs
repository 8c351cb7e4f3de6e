//! Makes a program's complaint safe to show.
//!
//! helm and kustomize quote what they choke on, and a template can encode a value before it does. So no list of
//! secrets would be enough: a word is shown only if it is the program's own, or is known to be no secret.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;

const HIDDEN: &str = "***";
const LONGEST_CAUSE: usize = 600;
/// No more of a complaint than this could be shown, whatever is hidden.
const LONGEST_COMPLAINT: usize = 16 << 10;
/// A shorter text could not be told from the words around it.
const SHORTEST_SECRET: usize = 4;
const MARKS: [char; 15] =
    ['"', '\'', '`', '(', ')', '[', ']', '{', '}', '<', '>', ',', ';', ':', '.'];

static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("vocabulary.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(parts)
        .collect()
});

#[derive(Default)]
pub struct Censor {
    public: HashSet<String>,
    secrets: Vec<String>,
}

impl Censor {
    /// The words of this text may be shown: it is a name, a path or a template.
    pub fn allow(&mut self, text: &str) {
        self.public.extend(parts(text).map(str::to_owned));
    }

    /// This text is hidden even if it is made of words that may be shown.
    pub fn forbid(&mut self, secret: &str) {
        if secret.trim().len() >= SHORTEST_SECRET {
            self.secrets.push(secret.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }

    /// Allows the keys of a chart's values, and forbids the values whose keys call them secret.
    pub fn note_values(&mut self, values: &Value) {
        for (key, value) in values.as_object().into_iter().flatten() {
            self.allow(key);
            let key = key.to_lowercase();
            let is_secret =
                ["pass", "token", "secret", "key"].iter().any(|word| key.contains(word));
            match value {
                Value::String(text) if is_secret && !key.contains("name") => self.forbid(text),
                inner => self.note_values(inner),
            }
        }
        values.as_array().into_iter().flatten().for_each(|item| self.note_values(item));
    }

    /// The complaint on one line, with `***` for each run of words that could be secret.
    pub fn apply(&self, complaint: &str) -> String {
        let complaint = &complaint[..complaint.floor_char_boundary(LONGEST_COMPLAINT)];
        let mut line = waitknot::text::without_logins(complaint)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let mut secrets: Vec<&String> = self.secrets.iter().collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        for secret in secrets {
            line = line.replace(secret, HIDDEN);
        }
        let (mut shown, mut previous) = (Vec::<String>::new(), "");
        for word in line.split(' ') {
            let core = word.trim_matches(MARKS);
            // A number in brackets is the first of some bytes.
            let is_number = word.starts_with(core) && core.parse::<u32>().is_ok();
            let is_count = is_number && matches!(previous, "line" | "want" | "index");
            previous = word;
            if is_count || self.is_public(core) {
                shown.push(word.to_owned());
                continue;
            }
            let hidden = word.replacen(core, HIDDEN, 1);
            match shown
                .last_mut()
                .filter(|last| last.ends_with(HIDDEN) && hidden.starts_with(HIDDEN))
            {
                Some(last) => last.push_str(&hidden[HIDDEN.len()..]),
                None => shown.push(hidden),
            }
        }
        let shown = shown.join(" ");
        match shown.char_indices().nth(LONGEST_CAUSE) {
            Some((end, _)) => format!("{}...", &shown[..end]),
            None => shown,
        }
    }

    fn is_public(&self, word: &str) -> bool {
        // The line and column of a file.
        let name = match word.split_once(':') {
            Some((file, place))
                if file.contains('/') && place.split(':').all(|n| n.parse::<u32>().is_ok()) =>
            {
                file
            }
            _ => word,
        };
        let is_known =
            |part: &str| self.public.contains(part) || VOCABULARY.contains(&*part.to_lowercase());
        // A secret may be all punctuation too.
        if name.contains(char::is_alphanumeric) {
            parts(name).all(is_known)
        } else {
            name.len() < 3 || name == HIDDEN
        }
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_words_are_shown() {
        let mut censor = Censor::default();
        censor.allow("shop/templates/a.yaml ^[a-z]+$");
        censor.note_values(&serde_json::json!({"db": [{"password": "the wrong value"}]}));
        for (complaint, shown) in [
            (
                "at '/db': 'hunter2' does not match pattern '^[a-z]+$'",
                "at '/db': '***' does not match pattern '^[a-z]+$'",
            ),
            (
                "shop/templates/a.yaml:3:14:\n  bad aHVudGVyMg==",
                "shop/templates/a.yaml:3:14: bad ***",
            ),
            (
                "line 7: line [104 117 110] has invalid bytes",
                "line 7: line [***] has invalid bytes",
            ),
            ("cannot parse the wrong value, or !@#$%", "cannot parse ***, or ***"),
        ] {
            assert_eq!(censor.apply(complaint), shown);
        }
    }
}
