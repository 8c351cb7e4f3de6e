//! A unified diff that `git apply` and `patch -p1` take.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use similar::ChangeTag;
use similar::udiff::UnifiedHunkHeader;
use waitknot::fix::Rewrite;

use super::disk::Refusal;
use super::hunks;
use super::writing::Replacement;

/// The edits to all files.
pub struct Patch {
    /// Where it applies, unless that is the working folder.
    pub folder: Option<PathBuf>,
    /// Each in its file's own bytes, with its line end.
    pub lines: Vec<(Line, Vec<u8>)>,
}

/// What a line of a patch is.
#[derive(Clone, Copy)]
pub enum Line {
    /// It names a file.
    Header,
    /// It starts a hunk, or says that a line has no end.
    Remark,
    /// It stays.
    Context,
    /// It goes.
    Removed,
    /// It comes.
    Added,
}

impl Patch {
    pub(super) fn of(rewrites: &[Rewrite], replacements: &[Replacement]) -> Result<Self> {
        let here = Path::new(".").canonicalize().context("the working folder")?;
        let folder = folder_for(replacements, &here);
        let mut lines = Vec::new();
        for (rewrite, one) in rewrites.iter().zip(replacements) {
            lines.extend(diff(one.path.strip_prefix(&folder).unwrap_or(&one.path), rewrite, one));
        }
        Ok(Self { folder: (folder != here).then_some(folder), lines })
    }
}

/// The places that a patch cannot show.
pub(super) fn refusals(rewrites: &[Rewrite], replacements: &[Replacement]) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for (rewrite, replacement) in rewrites.iter().zip(replacements) {
        let [old, new] = lines_of(replacement);
        let Err(hidden) = hunks::of(&old, &new, &rewrite.secrecy()) else { continue };
        let ends = rewrite.old.match_indices('\n').map(|(at, _)| at + 1);
        let starts: Vec<usize> = [0].into_iter().chain(ends).chain([rewrite.old.len()]).collect();
        refusals.extend(hidden.into_iter().map(|lines| Refusal {
            path: replacement.path.clone(),
            part: Some(starts[lines.start]..starts[lines.end]),
            cause: format!(
                "a patch would show what may be a secret, near line {}; --fix can edit the file",
                lines.end
            ),
        }));
    }
    refusals
}

fn lines_of(replacement: &Replacement) -> [Vec<&[u8]>; 2] {
    [&replacement.old, &replacement.new]
        .map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect())
}

/// Neither program follows a path out of its folder. So: this one, or the files' repository, or what holds them all.
fn folder_for(replacements: &[Replacement], here: &Path) -> PathBuf {
    let holds_all = |folder: &&Path| replacements.iter().all(|one| one.path.starts_with(folder));
    let around = || {
        replacements.iter().take(1).flat_map(|one| one.path.ancestors().skip(1)).filter(holds_all)
    };
    let repository = || around().find(|folder| folder.join(".git").exists());
    Some(here)
        .filter(holds_all)
        .or_else(repository)
        .or_else(|| around().next())
        .unwrap_or(here)
        .to_owned()
}

fn diff(path: &Path, rewrite: &Rewrite, replacement: &Replacement) -> Vec<(Line, Vec<u8>)> {
    let [old, new] = lines_of(replacement);
    let header =
        |mark, side| (Line::Header, format!("{mark} {}\n", file_name(side, path)).into_bytes());
    let mut lines = vec![header("---", "a"), header("+++", "b")];
    for hunk in hunks::of(&old, &new, &rewrite.secrecy()).unwrap_or_default() {
        lines.push((Line::Remark, format!("{}\n", UnifiedHunkHeader::new(&hunk)).into_bytes()));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let (kind, mark) = match change.tag() {
                ChangeTag::Equal => (Line::Context, b" "),
                ChangeTag::Delete => (Line::Removed, b"-"),
                ChangeTag::Insert => (Line::Added, b"+"),
            };
            let line: &[u8] = change.value();
            let is_ended = line.ends_with(b"\n");
            lines
                .push((kind, [mark.as_slice(), line, if is_ended { b"" } else { b"\n" }].concat()));
            lines.extend(
                (!is_ended).then(|| (Line::Remark, b"\\ No newline at end of file\n".to_vec())),
            );
        }
    }
    lines
}

/// In C's quotes if it needs any, as git writes it.
fn file_name(side: &str, path: &Path) -> String {
    let parts: Vec<&[u8]> = [side.as_bytes()]
        .into_iter()
        .chain(path.iter().map(|part| part.as_encoded_bytes()))
        .collect();
    let escaped = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let name: String = parts.join(&b'/').into_iter().map(escaped).collect();
    if name.contains([' ', '\\']) { format!("\"{name}\"") } else { name }
}
