//! Takes secrets out of text that cannot be parsed, such as a template of YAML. Every line keeps its number.

use std::sync::LazyLock;

use regex_lite::Regex;

pub(super) const SECRET_DATA: [&str; 2] = ["data", "stringData"];

type Pattern = LazyLock<Regex>;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static SECRET_KIND: Pattern = LazyLock::new(|| pattern(r#"\bkind[\\"']*\s*:\s*[\\"']*Secret\b"#));
static DATA_KEY: Pattern =
    LazyLock::new(|| pattern(r#"(^|[^\w-]|\\n)(data|stringData)[\\"']*\s*:"#));
static REFERENCE: Pattern = LazyLock::new(|| pattern(r"\$\{[\w. -]+\}"));
/// A login that is written out. One with a reference in it holds no secret, and orders the apply.
static LOGIN: Pattern = LazyLock::new(|| pattern(r#"://(?:[^\s"'\\/{}$]|\$[^\s"'\\/{}])+@"#));
static PASSWORD: Pattern = LazyLock::new(|| pattern(r#"(\$\{[\w.-]+\}):[^\s"'\\/{}$]+@"#));

/// The YAML without the data of its Secrets, or nothing if that cannot be told from the rest.
pub(super) fn without_secret_data(text: &str) -> Option<String> {
    let mut documents = vec![String::new()];
    for line in text.split_inclusive('\n') {
        if line.trim() == "---" || line.starts_with("--- ") {
            documents.push(String::new());
        }
        documents.last_mut()?.push_str(line);
    }
    let clean = |document: String| {
        if SECRET_KIND.is_match(&document) { emptied(&document) } else { Some(document) }
    };
    documents.into_iter().map(clean).collect()
}

fn emptied(document: &str) -> Option<String> {
    let mut clean = String::new();
    // The indentation of the key whose content is being left out.
    let mut within = None;
    for line in document.split_inclusive('\n') {
        let content = line.trim_start();
        let (indentation, end) =
            (&line[..line.len() - content.len()], if line.ends_with('\n') { "\n" } else { "" });
        let key = content.split_once(':').map(|(key, _)| key.trim_matches(['"', '\'']));
        let is_directive =
            content.starts_with("%{") && content.find('}') == Some(content.trim_end().len() - 1);
        let references: String = REFERENCE.find_iter(line).map(|found| found.as_str()).collect();
        let comment = if references.is_empty() {
            String::new()
        } else {
            format!("{indentation}# {references}")
        };
        if content.is_empty() || is_directive {
            clean.push_str(line);
        } else if content.starts_with('#') || within.is_some_and(|outer| indentation.len() > outer)
        {
            clean.push_str(&format!("{comment}{end}"));
        } else if let Some(key) = key.filter(|key| SECRET_DATA.contains(key)) {
            within = Some(indentation.len());
            clean.push_str(&format!("{indentation}{key}: {{}} {}{end}", comment.trim_start()));
        } else if DATA_KEY.is_match(line) {
            return None;
        } else {
            within = None;
            clean.push_str(line);
        }
    }
    Some(clean)
}

/// Unlike [`crate::text::without_logins`], this cannot break the syntax around a URL.
pub(super) fn without_passwords(text: &str) -> String {
    PASSWORD.replace_all(&LOGIN.replace_all(text, "://"), "$1@").into_owned()
}

/// Old credentials are often commented out rather than deleted.
pub(super) fn without_comments(code: &str) -> String {
    let is_idle = |line: &str| {
        let line = line.trim_start();
        let matters = ["waitknot.dev/", "${", "%{", "*/"].iter().any(|mark| line.contains(mark));
        (line.starts_with('#') || line.starts_with("//")) && line.contains('=') && !matters
    };
    code.split_inclusive('\n').map(|line| if is_idle(line) { "\n" } else { line }).collect()
}
