//! Chooses the lines that a patch shows, so that it holds no secret and still applies.
//!
//! `git apply` takes a hunk with no line after it to be at the end of the file. So does `patch`, if a hunk has fewer
//! lines after it than before it. Neither needs any before it.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};
use waitknot::fix::Secrecy;

const CONTEXT_LINES: usize = 3;

/// The hunks, or else each place that cannot be shown, as a range of the old lines.
pub fn of(
    old: &[&[u8]],
    new: &[&[u8]],
    secrecy: &[Secrecy],
) -> Result<Vec<Vec<DiffOp>>, Vec<Range<usize>>> {
    let secrecy = |line: usize| secrecy.get(line).copied().unwrap_or(Secrecy::Secret);
    let is_public = |line: &usize| secrecy(*line) == Secrecy::Public;
    let groups = groups(capture_diff_slices(Algorithm::Myers, old, new), |mut between| {
        between.len() <= 2 * CONTEXT_LINES && between.all(|line| is_public(&line))
    });

    let (mut hunks, mut hidden, mut shown_to) = (Vec::new(), Vec::new(), 0);
    for (at, group) in groups.iter().enumerate() {
        let (first, last) = (group[0], group[group.len() - 1]);
        let (start, end) = (first.old_range().start, last.old_range().end);
        let next = groups.get(at + 1).map_or(old.len(), |next| next[0].old_range().start);
        let is_showable =
            |line: &usize| is_public(line) || (*line == end && secrecy(end) == Secrecy::Private);
        let after = (end..next).take(CONTEXT_LINES).take_while(is_showable).count();
        let ends_the_file = end + after == old.len();
        let most_before = if ends_the_file { CONTEXT_LINES } else { after };
        let before = (shown_to..start).rev().take(most_before).take_while(is_public).count();
        shown_to = end + after;

        let secret = (start..end).filter(|&line| secrecy(line) == Secrecy::Secret);
        hidden.extend(secret.map(|line| line..line + 1));
        if after == 0 && !ends_the_file {
            hidden.push(end.saturating_sub(1)..end);
        }
        let leading = DiffOp::Equal {
            old_index: start - before,
            new_index: first.new_range().start - before,
            len: before,
        };
        let trailing =
            DiffOp::Equal { old_index: end, new_index: last.new_range().end, len: after };
        hunks.push([&[leading], &group[..], &[trailing]].concat());
    }
    if hidden.is_empty() { Ok(hunks) } else { Err(hidden) }
}

/// The differences, with the equal lines between those that `may_join` puts into one hunk.
fn groups(operations: Vec<DiffOp>, may_join: impl Fn(Range<usize>) -> bool) -> Vec<Vec<DiffOp>> {
    let (mut groups, mut between) = (Vec::<Vec<DiffOp>>::new(), None);
    let (mut old_index, mut new_index) = (0, 0);
    for operation in operations {
        // A deletion's place among the new lines, and an insertion's among the old, are counted here.
        let (old_len, new_len) = (operation.old_range().len(), operation.new_range().len());
        if operation.tag() == DiffTag::Equal {
            between = Some(operation);
        } else {
            let difference = DiffOp::Replace { old_index, old_len, new_index, new_len };
            match (groups.last_mut(), between.take()) {
                (Some(group), None) => group.push(difference),
                (Some(group), Some(equal)) if may_join(equal.old_range()) => {
                    group.extend([equal, difference])
                }
                _ => groups.push(vec![difference]),
            }
        }
        (old_index, new_index) = (old_index + old_len, new_index + new_len);
    }
    groups
}
