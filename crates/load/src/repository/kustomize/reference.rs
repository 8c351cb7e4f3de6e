//! What a kustomization refers to: a file, a URL, or a patch written in place.

use std::path::Path;

use waitknot::text::without_logins;

use crate::repository::documents::relative;

/// Where references are written.
pub struct Place<'p> {
    pub folder: &'p Path,
    pub shown: &'p str,
    /// The user's kustomization file, if the references are written there.
    pub file: Option<&'p Path>,
}

impl Place<'_> {
    /// It starts with a dot, so that kustomize cannot take it for a URL.
    pub fn way_to(&self, path: &Path) -> String {
        format!("./{}", relative(path, self.folder).display())
    }

    pub fn lacks(&self, reference: &str) -> String {
        format!("{}: {} is not in the repository", self.shown, without_logins(reference))
    }
}

pub fn is_inline(patch: &str) -> bool {
    !is_remote(patch.trim()) && (patch.contains('\n') || patch.starts_with('{'))
}

pub fn is_remote(reference: &str) -> bool {
    let first = reference.split(['/', '\n', ' ', '{']).next().unwrap_or_default();
    let is_host = first.contains('.') && !first.starts_with('.') && reference.contains('/');
    is_host
        || first.contains('@')
        || (first.contains(':') && reference[first.len()..].starts_with('/'))
}
