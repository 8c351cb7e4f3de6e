//! A unified diff that `git apply` and `patch -p1` take.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use similar::udiff::UnifiedHunkHeader;
use similar::ChangeTag;
use waitknot::fix::Rewrite;
use waitknot::text::plain;

use super::disk::Refusal;
use super::hunks;
use super::writing::Replacement;
use crate::output::{self, BOLD, DIM, GREEN};

/// The places that a patch cannot show.
pub fn refusals(rewrites: &[Rewrite], replacements: &[Replacement]) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for (rewrite, replacement) in rewrites.iter().zip(replacements) {
        let [old, new] = lines_of(replacement);
        let Err(hidden) = hunks::of(&old, &new, &rewrite.secrecy()) else { continue };
        let ends = rewrite.old.match_indices('\n').map(|(at, _)| at + 1);
        let starts: Vec<usize> = [0].into_iter().chain(ends).chain([rewrite.old.len()]).collect();
        refusals.extend(hidden.into_iter().map(|lines| Refusal {
            path: replacement.path.clone(),
            part: Some(starts[lines.start]..starts[lines.end]),
            cause: format!("a patch would show what may be a secret, near line {}; --fix can edit the file", lines.end),
        }));
    }
    refusals
}

fn lines_of(replacement: &Replacement) -> [Vec<&[u8]>; 2] {
    [&replacement.old, &replacement.new].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect())
}

/// A terminal gets text that cannot drive it. Anything else gets the files' own bytes, or the patch would not apply.
pub fn print(rewrites: &[Rewrite], replacements: &[Replacement]) -> Result<()> {
    let here = Path::new(".").canonicalize().context("the working folder")?;
    let folder = folder_for(replacements, &here);
    if folder != here {
        output::complain("note", &format!("apply the patch in {}", folder.display()));
    }
    let files = rewrites.iter().zip(replacements);
    let lines = files.flat_map(|(rewrite, one)| diff(one.path.strip_prefix(&folder).unwrap_or(&one.path), rewrite, one));
    if std::io::stdout().is_terminal() {
        return output::print(
            &lines.map(|(style, line)| format!("{style}{}{style:#}\n", shown(&line))).collect::<String>(),
        );
    }
    match std::io::stdout().write_all(&lines.flat_map(|(_, line)| line).collect::<Vec<u8>>()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}

/// Neither program follows a path out of its folder. So: this one, or the files' repository, or what holds them all.
fn folder_for(replacements: &[Replacement], here: &Path) -> PathBuf {
    let holds_all = |folder: &&Path| replacements.iter().all(|one| one.path.starts_with(folder));
    let around = || replacements.iter().take(1).flat_map(|one| one.path.ancestors().skip(1)).filter(holds_all);
    let repository = || around().find(|folder| folder.join(".git").exists());
    Some(here).filter(holds_all).or_else(repository).or_else(|| around().next()).unwrap_or(here).to_owned()
}

fn diff(path: &Path, rewrite: &Rewrite, replacement: &Replacement) -> Vec<(Style, Vec<u8>)> {
    let [old, new] = lines_of(replacement);
    let header = |mark, side| (BOLD, format!("{mark} {}\n", file_name(side, path)).into_bytes());
    let mut lines = vec![header("---", "a"), header("+++", "b")];
    for hunk in hunks::of(&old, &new, &rewrite.secrecy()).unwrap_or_default() {
        lines.push((DIM, format!("{}\n", UnifiedHunkHeader::new(&hunk)).into_bytes()));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let (style, mark) = match change.tag() {
                ChangeTag::Equal => (Style::new(), b" "),
                ChangeTag::Delete => (AnsiColor::Red.on_default(), b"-"),
                ChangeTag::Insert => (GREEN, b"+"),
            };
            let line: &[u8] = change.value();
            let is_ended = line.ends_with(b"\n");
            lines.push((style, [mark.as_slice(), line, if is_ended { b"" } else { b"\n" }].concat()));
            lines.extend((!is_ended).then(|| (DIM, b"\\ No newline at end of file\n".to_vec())));
        }
    }
    lines
}

/// In C's quotes if it needs any, as git writes it.
fn file_name(side: &str, path: &Path) -> String {
    let parts: Vec<&[u8]> =
        [side.as_bytes()].into_iter().chain(path.iter().map(|part| part.as_encoded_bytes())).collect();
    let escaped = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let name: String = parts.join(&b'/').into_iter().map(escaped).collect();
    if name.contains([' ', '\\']) { format!("\"{name}\"") } else { name }
}

fn shown(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    line.trim_end_matches(['\r', '\n']).split('\t').map(plain).collect::<Vec<_>>().join("\t")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_terminal_is_shown_escapes_as_text() {
        assert_eq!(super::shown(b"+\tname: \x1b[2J\rx\r\n"), "+\tname: \\u{1b}[2J\\rx");
    }
}
