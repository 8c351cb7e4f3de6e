//! A limit that the HCL parser lacks.
//!
//! When the third or a later operand of a chain such as `a + b + (…)` has a syntax error, the parser reads it twice.
//! With chains within such operands the time doubles at each level, so they are counted before it is given the text.

pub(crate) const MAX_NESTED_CHAINS: usize = 8;

const OPERATORS: &str = "+-*/%<>=!&|";

#[derive(Clone, Copy, PartialEq)]
enum Within<'t> {
    /// With the number of operators in its latest expression, or more.
    Code(usize),
    Quotes,
    Heredoc(&'t str),
    /// A template's file, or the text between two directives.
    Template,
}

/// Where the chains in a file of HCL get too deep, if they do.
pub(crate) fn too_deep_in_body(text: &str) -> Option<usize> {
    too_deep(text, Within::Code(0))
}

pub(crate) fn too_deep_in_template(text: &str) -> Option<usize> {
    too_deep(text, Within::Template)
}

/// It need agree with the parser only as far as the text is valid.
fn too_deep<'t>(text: &'t str, outermost: Within<'t>) -> Option<usize> {
    // Each with the number of chains around it.
    let (mut open, mut rest) = (vec![(outermost, 0)], text);
    while let Some((&mut (ref mut within, chains), first)) =
        open.last_mut().zip(rest.chars().next())
    {
        if chains > MAX_NESTED_CHAINS {
            return Some(text.len() - rest.len());
        }
        let inner_chains = chains + usize::from(matches!(within, Within::Code(2..)));
        let (length, step) = match within {
            Within::Code(operators) => in_code(rest, first, operators),
            _ => in_text(rest, first, *within),
        };
        match step {
            Step::Stay => {}
            Step::Open(inner) => open.push((inner, inner_chains)),
            Step::Close => drop(open.pop()),
            Step::OpenDirective => {
                open.extend([(Within::Template, chains), (Within::Code(0), chains)])
            }
            Step::CloseDirective => *within = Within::Code(0),
        }
        rest = &rest[length..];
    }
    None
}

enum Step<'t> {
    Stay,
    Open(Within<'t>),
    Close,
    OpenDirective,
    CloseDirective,
}

/// The length of the next token, and what it does.
fn in_code<'t>(rest: &'t str, first: char, operators: &mut usize) -> (usize, Step<'t>) {
    let until = |end: &str, from: usize| {
        rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
    };
    let heredoc = rest.strip_prefix("<<").map(|after| after.strip_prefix('-').unwrap_or(after));
    match first {
        '#' => (until("\n", 1), Step::Stay),
        '/' if rest.starts_with("//") => (until("\n", 2), Step::Stay),
        '/' if rest.starts_with("/*") => (until("*/", 2), Step::Stay),
        '(' | '[' | '{' => (1, Step::Open(Within::Code(0))),
        ')' | ']' | '}' => (1, Step::Close),
        '"' => (1, Step::Open(Within::Quotes)),
        _ if let Some(after) = heredoc => {
            let delimiter = word(after);
            (rest.len() - after.len() + delimiter.len(), Step::Open(Within::Heredoc(delimiter)))
        }
        _ if first == ',' || OPERATORS.contains(first) => {
            let length = if rest[1..].starts_with(['=', '&', '|']) { 2 } else { 1 };
            *operators = if matches!(&rest[..length], "," | "=") { 0 } else { *operators + 1 };
            (length, Step::Stay)
        }
        // A name may hold a `-`, and a number may not.
        '0'..='9' => {
            (rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len()), Step::Stay)
        }
        _ => (word(rest).len().max(first.len_utf8()), Step::Stay),
    }
}

fn in_text<'t>(rest: &str, first: char, within: Within<'t>) -> (usize, Step<'t>) {
    let directive = rest.strip_prefix("%{").map(|after| after.trim_start_matches('~').trim_start());
    let is_directive = |names: &[&str]| {
        directive.is_some_and(|found| names.iter().any(|name| found.starts_with(name)))
    };
    match (first, within) {
        _ if rest.starts_with("$${") || rest.starts_with("%%{") => (3, Step::Stay),
        _ if is_directive(&["if", "for"]) => (2, Step::OpenDirective),
        (_, Within::Template) if is_directive(&["end"]) => (2, Step::CloseDirective),
        _ if directive.is_some() || rest.starts_with("${") => (2, Step::Open(Within::Code(0))),
        ('\\', Within::Quotes) if rest[1..].starts_with(['\\', '"']) => (2, Step::Stay),
        ('"', Within::Quotes) => (1, Step::Close),
        ('\n', Within::Heredoc(delimiter))
            if word(rest[1..].trim_start_matches([' ', '\t'])) == delimiter =>
        {
            (1, Step::Close)
        }
        _ => (first.len_utf8(), Step::Stay),
    }
}

fn word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next().unwrap_or_default()
}
