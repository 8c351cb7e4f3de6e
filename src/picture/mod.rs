//! The wait graph as a picture: SVG, Graphviz's DOT, or Mermaid.
//!
//! ```
//! use waitknot::picture::{Options, Picture};
//!
//! let yaml = "
//! apiVersion: helm.toolkit.fluxcd.io/v2
//! kind: HelmRelease
//! metadata: {name: api, namespace: shop}
//! spec: {dependsOn: [{name: db}]}
//! ";
//! let (mut install, settings) = (waitknot::Install::default(), waitknot::Settings::default());
//! install.extend(waitknot::read_objects(yaml, "releases.yaml")?);
//! let report = waitknot::analyse(&install, &settings);
//! let picture = Picture::new(&install, &settings, &report.findings, &Options::default());
//! assert!(picture.svg()?.contains("not in the input"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dot;
mod layout;
mod mermaid;
mod narrow;
mod outline;
mod route;
mod simplify;
mod style;
mod svg;
mod text;

use std::collections::BTreeSet;

use waitknot_object::Object;

use crate::diagnostic::Severity;
use crate::input::Install;
use crate::report::Finding;
use crate::settings::Settings;
use layout::Frame;
use outline::{Outline, Tone, outline};

const MOST_HEADLINES: usize = 6;
/// With more boxes than this, what is stuck behind the knots would dwarf them.
const MOST_WITH_FALLOUT: usize = 12;

/// What to draw.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Only the objects that this picks, what they wait for, and what waits for them.
    pub focus: Option<&'a dyn Fn(&Object) -> bool>,
    /// How many waits away from the focus to go.
    pub depth: Option<usize>,
    /// Also what is not stuck. Without this or a focus, that is drawn only when there is no finding.
    pub everything: bool,
    /// Past this many boxes, those farthest from the focus and the knots are left out.
    pub most_boxes: usize,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { focus: None, depth: None, everything: false, most_boxes: 100 }
    }
}

/// Who waits for what in one install.
pub struct Picture {
    outline: Outline,
    headlines: Vec<Headline>,
    left_out: usize,
}

/// A line above the graph.
struct Headline {
    /// Such as `error[wait-cycle]`.
    badge: String,
    tone: Tone,
    message: String,
    fix: Option<String>,
}

/// Laying the boxes out would take too long.
#[derive(Debug, thiserror::Error)]
#[error("{boxes} boxes and {arrows} arrows are too tangled to lay out")]
pub struct TooTangled {
    boxes: usize,
    arrows: usize,
}

impl Picture {
    /// `findings` are those that [`analyse`](crate::analysis::analyse) gave for the same install. Notes are not drawn.
    pub fn new(
        install: &Install,
        settings: &Settings,
        findings: &[Finding],
        options: &Options<'_>,
    ) -> Self {
        let findings: Vec<&Finding> =
            findings.iter().filter(|finding| finding.severity > Severity::Note).collect();
        let mut outline =
            outline(install, settings, &findings, options.focus.unwrap_or(&|_| false));
        simplify::join_pairs(&mut outline);
        let (mut healthy, mut behind) = (0, 0);
        let is_of_knots = options.focus.is_none() && !options.everything && !findings.is_empty();
        if options.focus.is_some() {
            narrow::to_focus(&mut outline, options.depth.unwrap_or(usize::MAX));
        } else if is_of_knots {
            healthy = narrow::to_knots(&mut outline);
        }
        simplify::drop_implied(&mut outline);
        simplify::stack_twins(&mut outline);
        if is_of_knots && outline.cards.len() > MOST_WITH_FALLOUT {
            behind = narrow::drop_fallout(&mut outline);
        }
        let left_out = narrow::to_size(&mut outline, options.most_boxes);
        simplify::open_false_loops(&mut outline);
        let mut headlines = headlines(&outline, &findings);
        for (count, what) in [
            (behind, "Stuck behind these, and not drawn"),
            (healthy, "Not stuck, and not drawn"),
            (left_out, "Left out for lack of room"),
        ] {
            headlines
                .extend((count > 0).then(|| Headline::remark(format!("{what}: {count} more"))));
        }
        Self { outline, headlines, left_out }
    }

    /// How many objects were left out to keep within [`Options::most_boxes`].
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// A whole SVG document, with no script and no reference to another file.
    pub fn svg(&self) -> Result<String, TooTangled> {
        self.draw(Frame::Page)
    }

    /// The same for a phone: as narrow as it gets, and without the headlines.
    pub fn narrow_svg(&self) -> Result<String, TooTangled> {
        self.draw(Frame::Phone)
    }

    fn draw(&self, frame: Frame) -> Result<String, TooTangled> {
        let Outline { cards, arrows } = &self.outline;
        svg::draw(self, frame).ok_or(TooTangled { boxes: cards.len(), arrows: arrows.len() })
    }

    /// A graph for Graphviz.
    pub fn dot(&self) -> String {
        dot::write(self)
    }

    /// A Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        mermaid::write(self)
    }
}

impl Headline {
    fn remark(message: String) -> Self {
        Self { badge: String::new(), tone: Tone::Plain, message, fix: None }
    }

    /// For formats that cannot set the badge apart.
    fn lines(&self) -> Vec<String> {
        let first = format!("{} {}", self.badge, self.message);
        [first.trim_start()]
            .into_iter()
            .chain(self.fix.as_deref())
            .flat_map(|line| text::wrap(line, 100))
            .collect()
    }
}

fn headlines(outline: &Outline, findings: &[&Finding]) -> Vec<Headline> {
    let shown: BTreeSet<usize> =
        outline.cards.iter().flat_map(|card| card.findings.iter().copied()).collect();
    let headline = |&at: &usize| {
        let finding = findings[at];
        let number = if findings.len() > 1 { format!("({}) ", at + 1) } else { String::new() };
        let fix = finding.fixes.first().map(|fix| {
            let label = if fix.verified {
                "fix (verified)"
            } else if fix.advice {
                "advice"
            } else {
                "fix"
            };
            format!("{label}: {}", fix.description)
        });
        Headline {
            badge: format!("{number}{}[{}]:", finding.severity, finding.rule),
            tone: Tone::of(finding.severity),
            message: finding.message.clone(),
            fix,
        }
    };
    let mut headlines: Vec<Headline> = shown.iter().take(MOST_HEADLINES).map(headline).collect();
    let remark = match findings.len() - headlines.len() {
        0 if findings.is_empty() => Some("No knot was found".to_owned()),
        0 => None,
        1 => Some("1 other finding is not listed here".to_owned()),
        others => Some(format!("{others} other findings are not listed here")),
    };
    headlines.extend(remark.map(Headline::remark));
    headlines
}
