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

/// A folder or a file of a Git repository.
#[derive(Debug, PartialEq)]
pub struct RemoteBase<'r> {
    pub url: String,
    pub revision: &'r str,
    pub path: &'r str,
}

impl<'r> RemoteBase<'r> {
    /// `None` for a file on a web server.
    pub fn parse(reference: &'r str) -> Option<Self> {
        let reference = reference.trim_start_matches("git::");
        let (place, query) = reference.split_once('?').unwrap_or((reference, ""));
        let revision = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("ref=").or(pair.strip_prefix("version=")));
        let start = place.find("://").map_or(0, |at| at + 3);
        let mark = |mark: &str, kept| place[start..].find(mark).map(|at| start + at + kept);
        let marked = mark("//", 0).or_else(|| mark(".git/", 4));
        let is_file = [".yaml", ".yml", ".json"].iter().any(|end| place.ends_with(end));
        if place.starts_with("http") && is_file && revision.is_none() && marked.is_none() {
            return None;
        }
        // Without a mark, a repository is a host, an owner and a name.
        let is_like_scp =
            start == 0 && place.split('/').next().is_some_and(|host| host.contains(':'));
        let by_count = place[start..].match_indices('/').nth(if is_like_scp { 1 } else { 2 });
        let (url, path) =
            place.split_at(marked.or(by_count.map(|(at, _)| start + at)).unwrap_or(place.len()));
        let url =
            if start == 0 && !is_like_scp { format!("https://{url}") } else { url.to_owned() };
        Some(Self {
            url,
            revision: revision.unwrap_or_default(),
            path: path.trim_start_matches('/'),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::RemoteBase;

    #[test]
    fn a_remote_base_is_a_repository_a_revision_and_a_path() {
        for (reference, url, revision, path) in [
            (
                "example.org/team/app/deploy/base?ref=v1",
                "https://example.org/team/app",
                "v1",
                "deploy/base",
            ),
            (
                "https://example.org/a/b/app//base?timeout=9&ref=x",
                "https://example.org/a/b/app",
                "x",
                "base",
            ),
            ("git@example.org:team/app/base", "git@example.org:team/app", "", "base"),
            (
                "ssh://git@example.org/app.git/all.yaml",
                "ssh://git@example.org/app.git",
                "",
                "all.yaml",
            ),
        ] {
            assert_eq!(
                RemoteBase::parse(reference),
                Some(RemoteBase { url: url.into(), revision, path })
            );
        }
        assert_eq!(RemoteBase::parse("https://example.org/team/app/releases/v1/all.yaml"), None);
    }
}
