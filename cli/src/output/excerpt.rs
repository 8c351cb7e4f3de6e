//! The source line of a wait.
//!
//! A line may hold a password beside the field. So only its keys are shown, and the words that the finding has anyway.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use waitknot::Location;
use waitknot::text::plain;
use waitknot_load::files;

const LONGEST: usize = 100;
const LEFT_OUT: &str = "…";

/// Reads each file once.
#[derive(Default)]
pub struct Excerpts(HashMap<String, Vec<String>>);

impl Excerpts {
    /// The line with its number, and a mark below it. `said` is what the finding says.
    pub fn of(&mut self, location: &Location, said: &HashSet<&str>) -> Option<String> {
        let (file, number) = (location.file.as_ref()?, usize::try_from(location.line?).ok()?);
        location.field.as_ref()?;
        let lines = self.0.entry(file.clone()).or_insert_with(|| {
            let text = files::read_found_text(Path::new(file)).unwrap_or_default();
            text.lines().map(str::to_owned).collect()
        });
        let line = lines.get(number.checked_sub(1)?).filter(|line| line.len() <= LONGEST)?;
        let code = line.split(" #").next().unwrap_or_default().trim();
        let shown = plain(&censored(code, said));
        let snippet = Snippet::source(&shown)
            .line_start(number)
            .annotation(AnnotationKind::Context.span(0..shown.len()));
        let drawn = Renderer::styled().render(&[Group::with_level(Level::NOTE).element(snippet)]);
        let has_words = words(&shown).next().is_some();
        has_words.then(|| drawn.lines().skip(1).collect::<Vec<_>>().join("\n"))
    }
}

fn is_of_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '-'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_of_a_word(letter)).filter(|word| word.contains(char::is_alphanumeric))
}

/// From the first word that may be secret, the rest of its value goes, since punctuation can be secret too.
fn censored(line: &str, said: &HashSet<&str>) -> String {
    let mut rest = line;
    while let Some(word) = words(rest).next() {
        let Some((before, after)) = rest.split_once(word) else { break };
        let is_key =
            after == ":" || [": ", "\": ", " = "].iter().any(|mark| after.starts_with(mark));
        let is_key = is_key || (after.starts_with("  ") && after.trim_start().starts_with("= "));
        if !is_key && !said.contains(word) && !["true", "false"].contains(&word) {
            let kept = &line[..line.len() - rest.len() + before.len()];
            let end = kept.rfind([' ', '[', '{']).map_or(0, |at| at + 1);
            return format!("{}{LEFT_OUT}", &kept[..end]);
        }
        rest = after;
    }
    line.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_keys_and_what_the_finding_says_are_shown() {
        let said = words("api waits for db at db.shop, with psql").collect();
        for (line, shown) in [
            ("- name: db", "- name: db"),
            ("dependsOn: [{name: db}, {name: other}]", "dependsOn: [{name: db}, {name: …"),
            ("wait   = true", "wait   = true"),
            ("url: psql://api:hunter2@db.shop", "url: …"),
            ("- psql --password $!hunter2", "- psql …"),
        ] {
            assert_eq!(censored(line, &said), shown);
        }
    }
}
