//! Splices that leave every other byte as it is. YAML's flow style, JSON and HCL share them.

use std::ops::Range;

pub(super) type Span = Range<usize>;

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Just past the line's end.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1)
}

/// What stands before `at` on its line.
pub(super) fn lead(text: &str, at: usize) -> &str {
    &text[line_start(text, at)..at]
}

pub(super) fn starts_its_line(text: &str, at: usize) -> bool {
    lead(text, at).trim_start().is_empty()
}

/// The indentation of the line that `at` is on.
pub(super) fn indentation(text: &str, at: usize) -> &str {
    let lead = lead(text, at);
    &lead[..lead.len() - lead.trim_start().len()]
}

/// The line end in use at `at`.
pub(super) fn newline(text: &str, at: usize) -> &'static str {
    let nearest = text[..line_end(text, at)].rfind('\n');
    if nearest.is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}

pub(super) fn splice(text: &str, span: Span, new: &str) -> String {
    [&text[..span.start], new, &text[span.end..]].concat()
}

pub(super) fn is_comment(line: &str) -> bool {
    ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// Adds lines below the one that `at` is on.
pub(super) fn insert_lines(text: &str, at: usize, indent: &str, lines: &[String]) -> String {
    let (end, newline) = (line_end(text, at), newline(text, at));
    let is_ended = text[..end].ends_with('\n');
    let (before, after) = if is_ended { ("", newline) } else { (newline, "") };
    splice(
        text,
        end..end,
        &lines.iter().map(|line| [before, indent, line, after].concat()).collect::<String>(),
    )
}

/// Removes the lines that the span touches, but for those that hold only a comment.
pub(super) fn remove_lines(text: &str, span: Span) -> String {
    let lines = line_start(text, span.start)..line_end(text, span.end);
    let comments: String =
        text[lines.clone()].split_inclusive('\n').filter(|line| is_comment(line)).collect();
    let mut rest = splice(text, lines.clone(), &comments);
    if !text[lines].ends_with('\n') {
        rest.truncate(
            rest.strip_suffix('\n').map_or(rest.len(), |rest| rest.trim_end_matches('\r').len()),
        );
    }
    rest
}

/// The next character that is neither blank nor in a comment.
pub(super) fn next_token(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_start().len();
        if !is_comment(&text[at..]) {
            return at;
        }
        at = line_end(text, at);
    }
}

fn comma_after(text: &str, item: &Span) -> Option<usize> {
    Some(next_token(text, item.end)).filter(|&next| text[next..].starts_with(','))
}

/// Removes one of the items that commas separate.
pub(super) fn remove_listed(text: &str, items: &[Span], index: usize) -> String {
    let item = &items[index];
    let comma = comma_after(text, item);
    let end = comma.map_or(item.end, |comma| comma + 1);
    // A list without a final comma does not get one.
    let earlier_comma = items[..index]
        .last()
        .and_then(|earlier| comma_after(text, earlier))
        .filter(|_| comma.is_none());
    let rest = &text[end..line_end(text, end)];
    let without =
        if starts_its_line(text, item.start) && (rest.trim().is_empty() || is_comment(rest)) {
            remove_lines(text, item.start..end)
        } else if index + 1 < items.len() && !rest.trim().is_empty() && !is_comment(rest) {
            splice(text, item.start..end + rest.len() - rest.trim_start().len(), "")
        } else {
            let blanks = lead(text, item.start).len() - lead(text, item.start).trim_end().len();
            splice(
                text,
                item.start - if starts_its_line(text, item.start) { 0 } else { blanks }..end,
                "",
            )
        };
    earlier_comma.map_or_else(|| without.clone(), |comma| splice(&without, comma..comma + 1, ""))
}

/// Adds an item after the `last` of those that commas separate: below it, if that has lines of its own.
pub(super) fn append_listed(
    text: &str,
    last: &Span,
    inline: &str,
    mut lines: Vec<String>,
) -> String {
    let comma = comma_after(text, last);
    let end = comma.map_or(last.end, |comma| comma + 1);
    let rest = &text[end..line_end(text, end)];
    if !starts_its_line(text, last.start) || !(rest.trim().is_empty() || is_comment(rest)) {
        return splice(text, last.end..last.end, &format!(", {inline}"));
    }
    lines.last_mut().into_iter().filter(|_| comma.is_some()).for_each(|line| line.push(','));
    let longer = insert_lines(text, end, indentation(text, last.start), &lines);
    splice(&longer, end..end, if comma.is_some() { "" } else { "," })
}
