//! Graphviz's DOT.

use super::layout::Frame;
use super::outline::Tone;
use super::style::{self, Colours};
use super::text::{self, Lines};
use super::{Headline, Picture};

pub(super) fn write(picture: &Picture) -> String {
    let title = flush_left(picture.headlines.iter().flat_map(Headline::lines));
    let mut lines = vec![
        "digraph waitknot {".to_owned(),
        format!(
            r#"  graph [label="{title}", labelloc=t, labeljust=l, rankdir=RL, fontname=Helvetica, pad=0.3];"#
        ),
        r#"  node [shape=box, fontname=Helvetica, fontsize=12, margin="0.15,0.1"];"#.to_owned(),
        "  edge [fontname=Helvetica, fontsize=10];".to_owned(),
    ];
    for (at, card) in picture.outline.cards.iter().enumerate() {
        let dashed = if card.tone == Tone::Stuck || card.is_absent { ",dashed" } else { "" };
        let (label, fill) =
            (label(text::of_card(card, Frame::Page)), style::on_light(card.tone).fill);
        let pen = pen(card.tone, card.is_focus);
        lines.push(format!(r#"  n{at} [label="{label}", style="rounded,filled{dashed}", fillcolor="{fill}", {pen}];"#));
    }
    for arrow in &picture.outline.arrows {
        let (label, pen) = (label(text::of_arrow(arrow, Frame::Page)), pen(arrow.tone, false));
        lines.push(format!(r#"  n{} -> n{} [label="{label}", {pen}];"#, arrow.from, arrow.to));
    }
    lines.join("\n") + "\n}\n"
}

fn pen(tone: Tone, is_focus: bool) -> String {
    let Colours { line, text, .. } = style::on_light(tone);
    let width = if is_focus { 4 } else { 1 + u8::from(tone.is_knot()) };
    format!(r#"color="{line}", fontcolor="{text}", penwidth={width}"#)
}

fn label(lines: Lines) -> String {
    flush_left(lines.into_iter().map(|(_, line)| line))
}

/// In a label, Graphviz expands backslashes and HTML's entities.
fn flush_left(lines: impl Iterator<Item = String>) -> String {
    lines
        .map(|line| line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;") + r"\l")
        .collect()
}
