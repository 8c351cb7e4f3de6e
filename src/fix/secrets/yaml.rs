//! The secret lines of a YAML or JSON file.

use super::{Secrecy, Within, words};
use crate::fix::text::Span;
use crate::fix::yaml::tree::{self, Node, Shape};

pub(super) fn lines(text: &str) -> Vec<Secrecy> {
    let has_comment = |line: &str| line.trim_start().starts_with('#') || line.contains(" #");
    let of_line = |line| if has_comment(line) { Secrecy::Private } else { Secrecy::Public };
    let mut lines: Vec<Secrecy> = text.split_inclusive('\n').map(of_line).collect();
    let Some(roots) = tree::parse(text) else { return vec![Secrecy::Secret; lines.len()] };

    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |at: usize| line_ends.partition_point(|&end| end < at);
    let mut mark = |span: &Span, secrecy: Secrecy| {
        let marked = lines
            .iter_mut()
            .take(line_of(span.end.saturating_sub(1)) + 1)
            .skip(line_of(span.start));
        marked.for_each(|line| *line = secrecy.max(*line));
    };
    let mut pending: Vec<(&Node, Within)> =
        roots.iter().map(|root| (root, Within::default())).collect();
    while let Some((node, within)) = pending.pop() {
        // An alias may repeat it among a release's values.
        let within = if node.is_shared { within.max(Within::FreeText) } else { within };
        match &node.shape {
            _ if within == Within::Secret => mark(&node.span, Secrecy::Secret),
            Shape::Scalar(scalar) if scalar.contains('\n') => {
                mark(&node.span, within.max(Within::FreeText).secrecy_of(scalar));
            }
            // An address or an assignment can be folded over several lines.
            Shape::Scalar(scalar) if words::is_in(scalar) => mark(&node.span, Secrecy::Secret),
            Shape::Scalar(scalar) => mark(&node.span, within.secrecy_of(scalar)),
            Shape::Alias => {}
            Shape::List => {
                let mut follows_a_flag = false;
                for item in &node.children {
                    pending.push((item, if follows_a_flag { Within::Secret } else { within }));
                    follows_a_flag = item.scalar().is_some_and(words::is_secret_flag);
                }
            }
            Shape::Map => {
                let name = node.get("name").and_then(Node::scalar);
                for (key, value) in (0..node.len()).map(|at| node.entry(at)) {
                    let key = key.scalar().unwrap_or_default();
                    pending.push((value, within.enter(key, name, value.shape == Shape::List)));
                }
            }
        }
    }
    lines
}
