//! Makes users' text safe to show.

mod logins;

pub use logins::without_logins;

/// Users' text must not move the cursor, recolour the terminal, reorder the line or give a CI runner a command.
pub fn plain(text: &str) -> String {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let inert: String = text
        .chars()
        .map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect();
    // GitHub's runner obeys `::` at the start of a line, and `##[` anywhere in one.
    let escape = if inert.trim_start().starts_with("::") { "\\" } else { "" };
    format!("{escape}{}", inert.replace("##[", "##\\["))
}

/// The one of `others` that `name` is likeliest to be a slip for.
pub fn nearest<T: AsRef<str>>(name: &str, others: impl IntoIterator<Item = T>) -> Option<T> {
    let alike =
        others.into_iter().filter_map(|other| Some((likeness(name, other.as_ref())?, other)));
    alike.max_by_key(|(likeness, _)| *likeness).map(|(_, other)| other)
}

/// How alike two names are, in thousandths, if one could be a slip for the other.
pub fn likeness(name: &str, other: &str) -> Option<u16> {
    const LONGEST: usize = 253;
    const CLOSE: f64 = 0.75;
    if name.len().max(other.len()) > LONGEST {
        return None;
    }
    let holds = |long: &str, short: &str| format!("-{long}-").contains(&format!("-{short}-"));
    let share = strsim::normalized_levenshtein(name, other);
    (share >= CLOSE || holds(name, other) || holds(other, name)).then_some((share * 1000.0) as u16)
}
