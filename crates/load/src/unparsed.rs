//! What a file in a folder is, if it does not parse. Folders hold templates and other programs' files too.

use std::path::Path;

use waitknot::{Gap, GapKind};

use crate::files::read_found_text;

/// How templates open and close what they fill in: Go's and Jinja's, then Terraform's and the shell's, then ERB's.
const DELIMITERS: [(&str, &str); 6] =
    [("{{", "}}"), ("{%", "%}"), ("{#", "#}"), ("${", "}"), ("%{", "}"), ("<%", "%>")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    /// It is meant to hold objects, or there is no telling.
    Manifest,
    /// It would parse once it is filled in.
    Template,
    /// It does not speak of Kubernetes objects.
    Foreign,
}

impl Unparsed {
    pub fn of(file: &Path) -> Self {
        read_found_text(file).map_or(Self::Manifest, |text| Self::of_text(&text))
    }

    /// `cause` names the file.
    pub fn gap(self, cause: &str) -> Gap {
        match self {
            Self::Manifest => Gap::new(GapKind::Invalid, cause),
            Self::Template => {
                Gap::new(GapKind::Unsupported, format!("skipped a template: {cause}"))
            }
            Self::Foreign => Gap::new(GapKind::Stray, format!("skipped {cause}")),
        }
    }

    fn of_text(text: &str) -> Self {
        let has_key = |key: &str| {
            [":", "\"", "'", " :"].iter().any(|end| text.contains(&format!("{key}{end}")))
        };
        // One of the three may be what is missing.
        if ["apiVersion", "kind", "metadata"].into_iter().filter(|key| has_key(key)).count() < 2 {
            return Self::Foreign;
        }
        let filled = filled_in(text);
        if filled.is_some_and(|text| waitknot::read_objects(&text, "").is_ok()) {
            Self::Template
        } else {
            Self::Manifest
        }
    }
}

/// With a word for each expression, and without the lines that hold nothing else. `None` if there is no expression.
fn filled_in(text: &str) -> Option<String> {
    // A text file holds no NUL, so this is none of its own.
    const HOLE: char = '\0';
    let mut holed = text.to_owned();
    for (open, close) in DELIMITERS {
        let (mut done, mut rest) = (String::new(), holed.as_str());
        while let Some((before, inside)) = rest.split_once(open)
            && let Some((_, after)) = inside.split_once(close)
        {
            done.push_str(before);
            done.push(HOLE);
            rest = after;
        }
        holed = done + rest;
    }
    if !holed.contains(HOLE) {
        return None;
    }
    let is_directive = |line: &str| {
        line.contains(HOLE) && line.chars().all(|letter| letter == HOLE || letter == ' ')
    };
    let lines: Vec<&str> = holed.lines().filter(|line| !is_directive(line)).collect();
    Some(lines.join("\n").replace(HOLE, "x"))
}

#[cfg(test)]
mod tests {
    use super::Unparsed;

    #[test]
    fn a_torn_manifest_is_told_from_a_template_and_from_another_programs_file() {
        let object = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n";
        for (rest, expected) in [
            ("{{- if .on }}\n  a: {{ .a }}-b\n{{- end }}\n", Unparsed::Template),
            ("%{ for key in keys ~}\n  ${key}: b\n%{ endfor ~}\n", Unparsed::Template),
            ("{% if on %}\n  a: b\n{% endif %}\n", Unparsed::Template),
            ("  a: [\n", Unparsed::Manifest),
            ("  alert: '{{ $labels.pod }} is down'\n  a: [\n", Unparsed::Manifest),
        ] {
            assert_eq!(Unparsed::of_text(&format!("{object}{rest}")), expected, "{rest}");
        }
        assert_eq!(
            Unparsed::of_text("{\n// comment\n\"compilerOptions\": {,}}"),
            Unparsed::Foreign
        );
    }
}
