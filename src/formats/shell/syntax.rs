//! Parses a script, if that is sure to be quick and to fit a module's stack.

use rable::Node;

/// Each substitution is parsed again for every one around it.
const DEEPEST_BRACKETS: usize = 6;
const MOST_COMPOUNDS: usize = 128;
/// Arithmetic and `[[ ]]` nest as deeply as they have operators.
const MOST_OPERATORS: usize = 512;
const COMPOUNDS: [&str; 8] = ["if", "elif", "do", "case", "!", "time", "coproc", "function"];

pub(super) fn parse(script: &str) -> Option<Vec<Node>> {
    is_tame(script).then(|| rable::parse(script, false).ok())?
}

/// Quotes are not looked at, so that none can hide anything from these counts.
fn is_tame(script: &str) -> bool {
    let words = script.split(|c: char| c.is_whitespace() || ";&|()".contains(c));
    let compounds = words.filter(|word| COMPOUNDS.contains(word)).count();
    let (mut depth, mut deepest, mut openings) = (0_usize, 0, 0);
    for byte in script.bytes() {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
        openings += usize::from(b"({`".contains(&byte));
    }
    let first_expression = ["((", "[[", "$["].iter().filter_map(|mark| script.find(mark)).min();
    let operators = script[first_expression.unwrap_or(script.len())..]
        .bytes()
        .filter(|c| b"!+-~*/%=?&|^<>,[".contains(c));
    script.len() <= super::LONGEST_SCRIPT
        && compounds <= MOST_COMPOUNDS
        && deepest <= DEEPEST_BRACKETS
        && openings <= 4 * MOST_COMPOUNDS
        && operators.count() <= MOST_OPERATORS
}
