//! A chart's templates by name, each parsed only when it is first run.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use gotmpl::parse::{ListNode, Parser, SmolStr};

/// The parser recurses, unchecked, once for each `else if` of a chain.
const MOST_ELSE_BRANCHES: usize = 300;
const LARGEST_TEMPLATE: usize = 2 << 20;

pub(crate) struct Parsed {
    pub body: ListNode,
    defines: HashMap<SmolStr, ListNode>,
}

pub(crate) struct File<'c> {
    /// As Helm names it: `shop/templates/job.yaml`.
    pub name: String,
    /// The position of its chart among the parts.
    pub part: usize,
    pub text: &'c str,
    parsed: OnceCell<Option<Parsed>>,
}

impl<'c> File<'c> {
    pub fn new(name: String, part: usize, text: &'c str) -> Self {
        Self { name, part, text, parsed: OnceCell::new() }
    }

    pub(crate) fn parsed(&self) -> Option<&Parsed> {
        self.parsed.get_or_init(|| parse(self.text)).as_ref()
    }

    pub fn is_unreadable(&self) -> bool {
        matches!(self.parsed.get(), Some(None))
    }

    fn is_partial(&self) -> bool {
        self.name.rsplit('/').next().is_some_and(|name| name.starts_with('_'))
    }
}

pub(crate) struct Library<'c> {
    /// In the order in which Helm renders them.
    pub files: Vec<File<'c>>,
    /// The file that holds each named template, or that has the name itself.
    defined_in: BTreeMap<String, usize>,
}

impl<'c> Library<'c> {
    pub fn new(mut files: Vec<File<'c>>) -> Self {
        // Subcharts go first, so that a parent's definition of a name replaces theirs.
        files.sort_by_cached_key(|file| {
            std::cmp::Reverse((file.name.matches('/').count(), file.name.clone()))
        });
        let mut defined_in = BTreeMap::new();
        for (position, file) in files.iter().enumerate() {
            let defined = actions(file.text).filter_map(defined_name);
            defined_in.extend(defined.chain([&*file.name]).map(|name| (name.to_owned(), position)));
        }
        Self { files, defined_in }
    }

    /// A named template or a file, and the file that it is in.
    pub(crate) fn find(&self, name: &str) -> Option<(usize, &ListNode)> {
        let file = *self.defined_in.get(name)?;
        let parsed = self.files[file].parsed()?;
        let defined = parsed.defines.get(name);
        Some((file, defined.or((self.files[file].name == name).then_some(&parsed.body))?))
    }

    /// The files that Helm renders.
    pub fn rendered(&self) -> Vec<usize> {
        (0..self.files.len()).filter(|&file| !self.files[file].is_partial()).collect()
    }

    /// The rendered files that may reach a lookup, or change the values for one that does. Nothing is parsed for this.
    pub fn leading_to_lookups(&self, values_may_look_up: bool) -> Vec<usize> {
        let mut callers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut pending = Vec::new();
        for file in &self.files {
            // A definition is taken to last until the next one.
            let mut within = &*file.name;
            for action in actions(file.text) {
                within = defined_name(action).unwrap_or(within);
                let words: Vec<&str> = words(action).collect();
                for (position, word) in words.iter().enumerate() {
                    let next = words.get(position + 1).copied().unwrap_or_default();
                    match (*word, unquoted(next)) {
                        ("include" | "template", Some(name)) => {
                            callers.entry(name).or_default().extend([within, &file.name]);
                        }
                        ("lookup" | "include", _) => pending.extend([within, &file.name]),
                        ("tpl", _) if values_may_look_up => pending.extend([within, &file.name]),
                        _ if changes_values(word, next) => pending.extend([within, &file.name]),
                        _ => {}
                    }
                }
            }
        }
        let mut leading = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if leading.insert(name) {
                pending.extend(callers.get(name).into_iter().flatten());
            }
        }
        self.rendered()
            .into_iter()
            .filter(|&file| leading.contains(&*self.files[file].name))
            .collect()
    }
}

pub(crate) fn parse(text: &str) -> Option<Parsed> {
    parse_between(text, ["{{", "}}"])
}

pub(crate) fn parse_between(text: &str, [left, right]: [&str; 2]) -> Option<Parsed> {
    // Counted in all of the text, since a string or a comment can mislead `actions` about where an action is.
    let is_chained =
        |after: &&str| ["if", "with"].iter().any(|word| after.trim_start().starts_with(word));
    if text.len() > LARGEST_TEMPLATE
        || text.split("else").skip(1).filter(is_chained).count() > MOST_ELSE_BRANCHES
    {
        return None;
    }
    let (body, defines) = Parser::new(text, left, right).ok()?.parse().ok()?;
    Some(Parsed {
        body,
        defines: defines.into_iter().map(|define| (define.name, define.body)).collect(),
    })
}

/// Whether some action in the text calls `lookup`.
pub(crate) fn looks_up(text: &str) -> bool {
    text.contains("lookup") && actions(text).flat_map(words).any(|word| word == "lookup")
}

/// Roughly what stands between the braces, comments aside.
fn actions(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            let opened = rest.split_once("{{")?.1.trim_start_matches('-').trim_start();
            let (action, after) =
                opened.split_once(if opened.starts_with("/*") { "*/" } else { "}}" })?;
            rest = after;
            if !action.starts_with("/*") {
                return Some(action.trim_end_matches('-').trim_end());
            }
        }
    })
}

fn words(action: &str) -> impl Iterator<Item = &str> {
    action
        .split(|letter: char| letter.is_whitespace() || "()|=".contains(letter))
        .filter(|word| !word.is_empty())
}

fn unquoted(word: &str) -> Option<&str> {
    word.strip_prefix(['"', '`'])?.strip_suffix(['"', '`'])
}

fn defined_name(action: &str) -> Option<&str> {
    action.strip_prefix("define").or(action.strip_prefix("block"))?.split(['"', '`']).nth(1)
}

fn changes_values(function: &str, target: &str) -> bool {
    ["set", "unset", "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"]
        .contains(&function)
        && (target.contains(".Values") || target == "$" || target == ".")
}
