//! The words on cards and arrows, as lines that every format can show.

use super::layout::Frame;
use super::outline::{Arrow, Card, Role};

const MOST_LINES: usize = 8;
const MOST_STEPS: usize = 4;
const MOST_STACKED: usize = 40;
const CARD_WIDTH: usize = 36;
const STACK_WIDTH: usize = 60;
/// Two of these fit side by side on a phone.
const PHONE_WIDTH: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Font {
    Caption,
    Name,
    /// One of the names in a stack.
    Entry,
    Reason,
}

pub(super) type Lines = Vec<(Font, String)>;

impl Frame {
    fn fit(self, width: usize) -> usize {
        if self == Self::Phone { PHONE_WIDTH } else { width }
    }
}

pub(super) fn of_card(card: &Card, frame: Frame) -> Lines {
    let set = |font, text: &str, width| {
        wrap(text, frame.fit(width)).into_iter().map(move |line| (font, line))
    };
    let caption = match card.namespace.as_str() {
        "" => card.kind.clone(),
        namespace => format!("{} in {namespace}", card.kind),
    };
    let mut lines: Lines = set(Font::Caption, &caption, STACK_WIDTH).collect();
    lines.extend(set(Font::Name, &card.name, CARD_WIDTH));
    lines.extend(
        first_few(&card.stacked, MOST_STACKED)
            .flat_map(|name| set(Font::Entry, &name, STACK_WIDTH)),
    );
    lines.extend(
        first_few(&card.steps, MOST_STEPS)
            .flat_map(|step| set(Font::Reason, &step, CARD_WIDTH + 8)),
    );
    lines
}

pub(super) fn of_arrow(arrow: &Arrow, frame: Frame) -> Lines {
    let (font, width) = match (arrow.role, arrow.labels.len()) {
        (Role::Chain, 1) => (Font::Reason, 30),
        (Role::Chain, _) => (Font::Reason, 60),
        _ => (Font::Caption, 22),
    };
    first_few(&arrow.labels, MOST_STEPS)
        .flat_map(|label| evenly(&label, frame.fit(width)))
        .map(|line| (font, line))
        .collect()
}

/// An arrow's waits in full, for where the pointer rests.
pub(super) fn tooltip(arrow: &Arrow) -> Vec<String> {
    first_few(&arrow.sentences, MOST_STEPS).flat_map(|sentence| wrap(&sentence, 200)).collect()
}

fn first_few(items: &[String], most: usize) -> impl Iterator<Item = String> {
    let shown = if items.len() > most { most - 1 } else { items.len() };
    let rest = (shown < items.len()).then(|| format!("and {} more", items.len() - shown));
    items[..shown].iter().cloned().chain(rest)
}

/// As [`wrap`], but no wider than that number of lines needs.
fn evenly(text: &str, width: usize) -> Vec<String> {
    let widest = wrap(text, width);
    let longest_word = text.split(' ').map(|word| word.chars().count()).max().unwrap_or_default();
    let mut narrower = (longest_word.max(2)..width).map(|width| wrap(text, width));
    narrower.find(|lines| lines.len() == widest.len() && lines.len() < MOST_LINES).unwrap_or(widest)
}

/// Lines of at most `width` characters, in which no character acts on a terminal or is barred from XML.
/// They break at a space if they can, and else within a name.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let visible = |c: char| -> Vec<char> {
        if is_active(c) { c.escape_default().collect() } else { vec![c] }
    };
    let characters: Vec<char> =
        text.chars().flat_map(visible).take(width * MOST_LINES + MOST_LINES).collect();
    let (mut rest, mut lines) = (&characters[..], Vec::new());
    while rest.len() > width {
        if lines.len() + 1 == MOST_LINES {
            lines.push(rest[..width - 1].iter().chain(&['\u{2026}']).collect());
            return lines;
        }
        let after =
            |marks: &[char]| rest[..width].iter().rposition(|c| marks.contains(c)).map(|at| at + 1);
        let space = rest[..=width].iter().rposition(|&c| c == ' ').filter(|&at| at > 0);
        let end =
            space.or_else(|| after(&['.', '/'])).or_else(|| after(&['-', '_'])).unwrap_or(width);
        lines.push(rest[..end].iter().collect());
        rest = &rest[end + usize::from(space.is_some())..];
    }
    lines.extend((!rest.is_empty()).then(|| rest.iter().collect()));
    lines
}

fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
