//! `test`, `[` and `[[`. `None` means that it may succeed or fail.

use super::state::{FAILED, is_known};

/// `is_builtin` is for `[[`, which takes an empty operand for 0 where `[` fails.
pub(super) fn holds(words: &[&str], is_builtin: bool) -> Option<bool> {
    match *words {
        [] => Some(false),
        ["!", ref rest @ ..] if rest.len() == 2 || rest.len() == 3 => {
            holds(rest, is_builtin).map(|holds| !holds)
        }
        [text] | ["-n", text] => is_known(text).then_some(!text.is_empty()),
        ["-z", text] => is_known(text).then_some(text.is_empty()),
        // An operand that was empty and unquoted is a syntax error.
        ["=" | "==" | "!=" | "-eq" | "-ne" | "-ge" | "-gt" | "-le" | "-lt", _] => Some(false),
        [left, operator, right] => compare(left, operator, right, is_builtin),
        _ => None,
    }
}

fn compare(left: &str, operator: &str, right: &str, is_builtin: bool) -> Option<bool> {
    // All that is known of a failure is that its status is not 0.
    let (left, right) = match (left.strip_prefix(FAILED), right.strip_prefix(FAILED)) {
        (Some(""), _) if right == "0" => ("1", right),
        (_, Some("")) if left == "0" => (left, "1"),
        _ => (left, right),
    };
    if !is_known(left) || !is_known(right) || (is_builtin && right.contains(['*', '?', '['])) {
        return None;
    }
    let number =
        |text: &str| if is_builtin && text.is_empty() { Ok(0) } else { text.trim().parse::<i64>() };
    let order = match (operator, number(left), number(right)) {
        ("=" | "==", ..) => return Some(left == right),
        ("!=", ..) => return Some(left != right),
        (_, Ok(left), Ok(right)) => left.cmp(&right),
        ("-eq" | "-ne" | "-ge" | "-gt" | "-le" | "-lt", ..) if !is_builtin => return Some(false),
        _ => return None,
    };
    match operator {
        "-eq" => Some(order.is_eq()),
        "-ne" => Some(order.is_ne()),
        "-ge" => Some(order.is_ge()),
        "-gt" => Some(order.is_gt()),
        "-le" => Some(order.is_le()),
        "-lt" => Some(order.is_lt()),
        _ => None,
    }
}
