//! What a kustomization refers to: a file, a URL, or a patch written in place.

use std::path::Path;

use crate::repository::documents::relative;

/// Where references are written.
pub struct Place<'p> {
    pub folder: &'p Path,
    pub shown: &'p str,
}

impl Place<'_> {
    /// It starts with a dot, so that kustomize cannot take it for a URL.
    pub fn way_to(&self, path: &Path) -> String {
        format!("./{}", relative(path, self.folder).display())
    }

    pub fn lacks(&self, reference: &str) -> String {
        format!("{}: {} is not in the repository", self.shown, without_login(reference))
    }
}

pub fn is_inline(patch: &str) -> bool {
    !is_remote(patch.trim()) && (patch.contains('\n') || patch.starts_with('{'))
}

pub fn is_remote(reference: &str) -> bool {
    let first = reference.split(['/', '\n', ' ', '{']).next().unwrap_or_default();
    let is_host = first.contains('.') && !first.starts_with('.') && reference.contains('/');
    is_host || first.contains('@') || (first.ends_with(':') && reference[first.len()..].starts_with("//"))
}

pub fn without_login(reference: &str) -> &str {
    let place = reference.split('?').next().unwrap_or(reference);
    place.split_once("://").and_then(|(_, rest)| rest.split_once('@')).map_or(place, |(_, host)| host)
}
