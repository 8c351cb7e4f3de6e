//! SVG that brings its own background, light or dark as the viewer prefers.

use dugong::Point;

use super::layout::{self, Frame, Size};
use super::outline::{Arrow, Card, Outline, Tone};
use super::route::{self, Route};
use super::style::{self, Colours, TONES};
use super::text::{self, Font, Lines};
use super::{Headline, Picture};

const MARGIN: f64 = 24.0;
const NARROWEST: f64 = 660.0;
const PHONE: f64 = 300.0;
const CARD_PADDING: Size = Size { width: 12.0, height: 8.0 };
const LABEL_PADDING: Size = Size { width: 4.0, height: 2.0 };
const HEADLINE_HEIGHT: f64 = 20.0;
const LEGEND_HEIGHT: f64 = 36.0;

/// No font can be measured here. Monospace fonts agree on their width, so all text that must fit a box is set in one.
const CHARACTER_WIDTH: f64 = 0.605;
const RULES: &str = "\
text{font-family:ui-monospace,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace;white-space:pre}
.caption{font-size:11px}.entry,.reason{font-size:12px}.name,.headline{font-size:14px;font-weight:600}
.card{stroke-width:1}.line{fill:none;stroke-width:1.2}
.error .card,.warning .card{stroke-width:2}.error .line,.warning .line{stroke-width:2.4}
.stuck .card,.absent .card{stroke-dasharray:5 3}.stuck .name{font-weight:400}.focus .card{stroke-width:4}";

/// `None` if it cannot be laid out.
pub(super) fn draw(picture: &Picture, frame: Frame) -> Option<String> {
    let Outline { cards, arrows } = &picture.outline;
    let texts: Vec<Lines> = cards.iter().map(|card| text::of_card(card, frame)).collect();
    let labels: Vec<Lines> = arrows.iter().map(|arrow| text::of_arrow(arrow, frame)).collect();
    let sizes: Vec<Size> = texts.iter().map(|lines| measure(lines, CARD_PADDING)).collect();
    let labelled: Vec<_> =
        arrows.iter().zip(labels.iter().map(|lines| measure(lines, LABEL_PADDING))).collect();
    let layout = layout::arrange(&sizes, &labelled, frame)?;

    let (width, (header, top)) = match frame {
        Frame::Page => {
            let inner = layout.size.width.max(NARROWEST);
            ((inner + 2.0 * MARGIN).ceil(), header(&picture.headlines, inner))
        }
        Frame::Phone => {
            ((layout.size.width + MARGIN / 2.0).max(PHONE).ceil(), (String::new(), MARGIN / 2.0))
        }
    };
    let (legend, bottom) =
        legend(&picture.outline, top + layout.size.height + LEGEND_HEIGHT - 4.0, width);
    let height = (bottom + 4.0 + MARGIN / 2.0).ceil();
    let title = picture
        .headlines
        .first()
        .map(|headline| escape(&headline.lines().join(" ")))
        .unwrap_or_default();
    let left = (width - layout.size.width) / 2.0;

    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{title}">"#
        ),
        stylesheet(),
        format!(r#"<rect class="paper" width="{width}" height="{height}" rx="8"/>"#),
        header,
        format!(r#"<g transform="translate({left:.0} {top:.0})">"#),
    ];
    // Lines go under all labels, and a knot's over the others.
    let mut routed: Vec<_> = arrows.iter().zip(route::all(&layout, &sizes, &labelled)).collect();
    routed.sort_by_key(|(arrow, _)| arrow.tone);
    parts.extend(routed.iter().map(|(arrow, route)| line(arrow, route)));
    parts.extend(
        arrows
            .iter()
            .zip(&labels)
            .zip(&layout.labels)
            .map(|((arrow, lines), &at)| label(arrow, lines, at)),
    );
    parts.extend(
        cards
            .iter()
            .zip(&texts)
            .zip(&layout.cards)
            .map(|((shown, lines), &at)| card(shown, lines, at)),
    );
    parts.extend(["</g>".to_owned(), legend, "</svg>\n".to_owned()]);
    Some(parts.join("\n"))
}

fn stylesheet() -> String {
    let theme = |paper: &str, ink: &str, colours: fn(Tone) -> Colours| {
        let tones = TONES.map(|tone| {
            let (class, Colours { fill, line, text }) = (style::class(tone), colours(tone));
            format!(
                ".{class} .card{{fill:{fill};stroke:{line}}}.{class} .line{{stroke:{line}}}\
                 .{class} .head{{fill:{line}}}.{class} text,tspan.{class}{{fill:{text}}}"
            )
        });
        format!(".paper{{fill:{paper}}}text{{fill:{ink}}}\n{}", tones.join("\n"))
    };
    let (light, dark) =
        (theme("#fff", "#1f2328", style::on_light), theme("#0d1117", "#e6edf3", style::on_dark));
    format!("<style>\n{RULES}\n{light}\n@media (prefers-color-scheme:dark){{\n{dark}\n}}\n</style>")
}

/// The headlines, and where they end.
fn header(headlines: &[Headline], width: f64) -> (String, f64) {
    let fitting = |font| (width / (font_size(font) * CHARACTER_WIDTH)) as usize;
    let (mut parts, mut y) = (Vec::new(), MARGIN - 8.0);
    for headline in headlines {
        let whole = format!("{} {}", headline.badge, headline.message);
        if headline.tone == Tone::Plain && y > MARGIN {
            y += HEADLINE_HEIGHT - 6.0;
            parts.push(format!(
                r#"<g class="stuck"><text class="reason" x="{MARGIN}" y="{y}">{}</text></g>"#,
                escape(&headline.message)
            ));
            y += 6.0;
            continue;
        }
        for (at, line) in text::wrap(whole.trim_start(), fitting(Font::Name)).iter().enumerate() {
            let content = match line.strip_prefix(&headline.badge) {
                Some(rest) if at == 0 => {
                    format!(
                        r#"<tspan class="{}">{}</tspan>{}"#,
                        style::class(headline.tone),
                        headline.badge,
                        escape(rest)
                    )
                }
                _ => escape(line),
            };
            y += HEADLINE_HEIGHT;
            parts.push(format!(r#"<text class="headline" x="{MARGIN}" y="{y}">{content}</text>"#));
        }
        for line in headline.fix.iter().flat_map(|fix| text::wrap(fix, fitting(Font::Reason))) {
            y += HEADLINE_HEIGHT;
            parts.push(format!(
                r#"<text class="reason" x="{MARGIN}" y="{y}">{}</text>"#,
                escape(&line)
            ));
        }
        y += 6.0;
    }
    (parts.join("\n"), y + MARGIN)
}

/// The legend, and its last line's place.
fn legend(outline: &Outline, mut y: f64, width: f64) -> (String, f64) {
    let (mut parts, mut end) = (Vec::new(), MARGIN);
    let mut place = |length: f64| {
        if end + length > width {
            (end, y) = (MARGIN, y + HEADLINE_HEIGHT);
        }
        let start = end;
        end += length + 18.0;
        (start, y)
    };
    for tone in TONES.into_iter().filter(|&tone| outline.cards.iter().any(|card| card.tone == tone))
    {
        let meaning = match tone {
            Tone::Error => "error",
            Tone::Warning => "warning",
            Tone::Stuck => "stuck behind it",
            Tone::Plain => "not stuck",
        };
        let (x, y) = place(24.0 + text_width(Font::Caption, meaning));
        parts.push(format!(
            r#"<g class="{}"><rect class="card" x="{x:.0}" y="{:.0}" width="18" height="12" rx="3"/><text class="caption" x="{:.0}" y="{y:.0}">{meaning}</text></g>"#,
            style::class(tone),
            y - 10.0,
            x + 24.0,
        ));
    }
    if !outline.arrows.is_empty() {
        let arrow = "a \u{2192} b: a waits for b";
        let (x, y) = place(text_width(Font::Caption, arrow));
        parts.push(format!(
            r#"<g class="stuck"><text class="caption" x="{x:.0}" y="{y:.0}">{arrow}</text></g>"#
        ));
    }
    (parts.join("\n"), y)
}

fn card(card: &Card, lines: &Lines, centre: Point) -> String {
    let marks = [(card.is_focus, " focus"), (card.is_absent, " absent")];
    let marks: String =
        marks.iter().filter(|(is_set, _)| *is_set).map(|(_, class)| *class).collect();
    format!(
        r#"<g class="{}{marks}">{}</g>"#,
        style::class(card.tone),
        boxed("card", lines, centre, CARD_PADDING)
    )
}

fn label(arrow: &Arrow, lines: &Lines, centre: Point) -> String {
    let (class, tooltip) = (style::class(arrow.tone), escape(&text::tooltip(arrow).join("\n")));
    format!(
        r#"<g class="{class}"><title>{tooltip}</title>{}</g>"#,
        boxed("paper", lines, centre, LABEL_PADDING)
    )
}

/// A rectangle around `centre`, and the lines in it.
fn boxed(class: &str, lines: &Lines, centre: Point, padding: Size) -> String {
    let Size { width, height } = measure(lines, padding);
    let (x, mut y) = (centre.x - width / 2.0, centre.y - height / 2.0);
    let mut drawn = format!(
        r#"<rect class="{class}" x="{x:.0}" y="{y:.0}" width="{width}" height="{height}" rx="6"/>"#
    );
    y += padding.height;
    for (font, line) in lines {
        let class = match font {
            Font::Caption => "caption",
            Font::Name => "name",
            Font::Entry => "entry",
            Font::Reason => "reason",
        };
        y += line_height(*font);
        let (x, y) = (x + padding.width, y - 4.5);
        drawn += &format!(r#"<text class="{class}" x="{x:.0}" y="{y:.0}">{}</text>"#, escape(line));
    }
    drawn
}

/// Not every viewer can colour a marker, so the head is a path of its own.
fn line(arrow: &Arrow, route: &Route) -> String {
    let at = |point: Point| format!("{:.0} {:.0}", point.x, point.y);
    let curves: String =
        route.curves.iter().map(|curve| format!("C{}", curve.map(at).join(" "))).collect();
    let (class, start, head) =
        (style::class(arrow.tone), at(route.start), route.head.map(at).join("L"));
    format!(
        r#"<g class="{class}"><path class="line" d="M{start}{curves}"/><path class="head" d="M{head}Z"/></g>"#
    )
}

fn font_size(font: Font) -> f64 {
    match font {
        Font::Caption => 11.0,
        Font::Entry | Font::Reason => 12.0,
        Font::Name => 14.0,
    }
}

fn line_height(font: Font) -> f64 {
    font_size(font) + 5.0
}

fn text_width(font: Font, text: &str) -> f64 {
    // East Asian scripts and emoji take two cells.
    let cells: usize = text.chars().map(|c| if c >= '\u{2e80}' { 2 } else { 1 }).sum();
    cells as f64 * font_size(font) * CHARACTER_WIDTH
}

fn measure(lines: &Lines, padding: Size) -> Size {
    let width = lines.iter().map(|(font, line)| text_width(*font, line)).fold(0.0, f64::max);
    let height: f64 = lines.iter().map(|(font, _)| line_height(*font)).sum();
    Size { width: width.ceil() + 2.0 * padding.width, height: height + 2.0 * padding.height }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
