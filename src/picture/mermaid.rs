//! A Mermaid flowchart. The colours of labels and the background are left to the page's theme.

use super::layout::Frame;
use super::outline::Tone;
use super::style::{self, Colours, TONES};
use super::text::{self, Font, Lines};
use super::{Headline, Picture};

pub(super) fn write(picture: &Picture) -> String {
    let (cards, arrows) = (&picture.outline.cards, &picture.outline.arrows);
    let title: Vec<String> =
        picture.headlines.iter().flat_map(Headline::lines).map(|line| escape(&line)).collect();
    let mut lines = vec![
        "flowchart RL".to_owned(),
        format!(r#"  findings["{}"]"#, title.join("<br>")),
        "  style findings fill:none,stroke:none,text-align:left".to_owned(),
    ];
    for (at, card) in cards.iter().enumerate() {
        lines.push(format!(
            r#"  n{at}("{}"):::{}"#,
            label(text::of_card(card, Frame::Page)),
            class(card.tone)
        ));
        lines.extend(card.is_focus.then(|| format!("  style n{at} stroke-width:4px")));
    }
    for arrow in arrows {
        let shaft = if arrow.tone.is_knot() { "==>" } else { "-->" };
        lines.push(format!(
            r#"  n{} {shaft}|"{}"| n{}"#,
            arrow.from,
            label(text::of_arrow(arrow, Frame::Page)),
            arrow.to
        ));
    }
    for tone in TONES.into_iter().filter(|&tone| cards.iter().any(|card| card.tone == tone)) {
        let Colours { fill, line, text } = style::on_light(tone);
        let border = match tone {
            Tone::Plain => "",
            Tone::Stuck => ",stroke-dasharray:5 3",
            Tone::Warning | Tone::Error => ",stroke-width:2px",
        };
        lines.push(format!(
            "  classDef {} fill:{fill},stroke:{line},color:{text}{border}",
            class(tone)
        ));
    }
    for tone in TONES {
        let links: Vec<String> = (0..arrows.len())
            .filter(|&at| arrows[at].tone == tone)
            .map(|at| at.to_string())
            .collect();
        let line = style::on_light(tone).line;
        lines.extend(
            (!links.is_empty()).then(|| format!("  linkStyle {} stroke:{line}", links.join(","))),
        );
    }
    lines.join("\n") + "\n"
}

/// The page around the chart is likely to have a class `error` of its own.
fn class(tone: Tone) -> String {
    format!("wk_{}", style::class(tone))
}

fn label(lines: Lines) -> String {
    let set = |(font, line): (Font, String)| match font {
        Font::Name => format!("<b>{}</b>", escape(&line)),
        _ => escape(&line),
    };
    lines.into_iter().map(set).collect::<Vec<_>>().join("<br>")
}

/// A label is read as HTML, Markdown and more, so all but the plainest characters become Mermaid's entity codes.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        let is_plain = match c {
            // Mermaid finds `direction TB` anywhere in a line.
            ' ' => !escaped.is_empty() && !escaped.ends_with("direction"),
            // Markdown makes lists and links of these.
            '.' | ')' => !escaped.ends_with("www") && !escaped.chars().all(|c| c.is_ascii_digit()),
            '-' => !escaped.is_empty(),
            _ => c.is_alphanumeric() || "/,('".contains(c),
        };
        if is_plain { escaped.push(c) } else { escaped += &format!("#{};", u32::from(c)) }
    }
    // Two dollar signs start a formula even as codes, unless a zero-width space parts them.
    escaped.replace("#36;", "#36;#8203;")
}
