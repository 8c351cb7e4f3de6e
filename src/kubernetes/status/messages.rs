//! Makes a controller's message safe to show. Controllers quote URLs, values and whole objects.

use waitknot_object::{Json, Object};

use crate::model::search::texts;
use crate::text::without_logins;

const LONGEST: usize = 400;
const HIDDEN: &str = "***";
/// Shorter values are words that any message may hold.
const SHORTEST_VALUE: usize = 6;
/// A word this long, of letters and digits, is more likely a key than a name.
const SHORTEST_KEY: usize = 24;
const SECRET_WORDS: [&str; 7] =
    ["password", "passwd", "secret", "token", "apikey", "api_key", "credential"];
/// After these, a message quotes content.
const QUOTING: [&str; 5] = ["Invalid value:", "Unsupported value:", "map[", "{\"", "Bearer "];

pub(super) fn without_secrets(message: &str, object: &Object) -> String {
    let mut text =
        without_logins(&message.split_whitespace().take(LONGEST).collect::<Vec<_>>().join(" "));
    let is_name = |value: &str| value == object.name() || value == object.namespace();
    let parameters = [
        object.at("spec.values"),
        object.at("spec.postBuild.substitute"),
        object.at("spec.source.helm"),
    ];
    for value in parameters
        .into_iter()
        .chain(object.items("spec.sources").iter().map(|source| &source["helm"]))
        .flat_map(texts)
        .filter(|value| value.len() >= SHORTEST_VALUE && !is_name(value))
    {
        text = text.replace(value, HIDDEN);
    }
    if let Some(end) = QUOTING.iter().filter_map(|mark| Some(text.find(mark)? + mark.len())).min() {
        text = format!("{} {HIDDEN}", text[..end].trim_end());
    }
    let mut follows_a_name = false;
    let words = text.split(' ').map(|word| {
        let (name, value) = word.split_once(['=', ':']).unwrap_or(("", word));
        let name = name.trim_end_matches(['"', '\'']);
        let names_a_secret =
            SECRET_WORDS.iter().any(|secret| name.to_lowercase().ends_with(secret));
        match std::mem::replace(&mut follows_a_name, names_a_secret && value.is_empty()) {
            true => HIDDEN.to_owned(),
            false if names_a_secret && !value.is_empty() => format!("{name}={HIDDEN}"),
            false if looks_like_a_key(word) => HIDDEN.to_owned(),
            false => word.to_owned(),
        }
    });
    let text = words.collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// Names of objects and digests are in lower case.
fn looks_like_a_key(word: &str) -> bool {
    word.split(|c: char| !c.is_ascii_alphanumeric() && c != '+').any(|run| {
        run.len() >= SHORTEST_KEY
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_uppercase())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_stay_and_secrets_go() {
        let spec = json!({"values": {"database": {"login": "hunter-two"}}});
        let release = Object::new(
            json!({"apiVersion": "a/v1", "kind": "A", "metadata": {"name": "web"}, "spec": spec}),
        )
        .unwrap();
        for (said, shown) in [
            (r#"secret "later" not found"#, r#"secret "later" not found"#),
            ("cannot parse hunter-two\n  as a number", "cannot parse *** as a number"),
            ("login failed with password=swordfish here", "login failed with password=*** here"),
            ("bad token: swordfish given", "bad token: *** given"),
            (r#"data.key: Invalid value: "swordfish": no"#, "data.key: Invalid value: ***"),
            ("refused c3dvcmRmaXNoLXN3b3JkZmlzaA9X", "refused ***"),
        ] {
            assert_eq!(without_secrets(said, &release), shown);
        }
        assert!(
            !without_secrets("clone https://bot:swordfish@git.example.org/a failed", &release)
                .contains("swordfish")
        );
    }
}
