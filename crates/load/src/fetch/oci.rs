//! An artifact of manifests in a registry, through oras and with its logins.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use waitknot_object::Json;

use super::{Form, Wanted, run, versions};

pub struct Artifact<'a> {
    pub url: &'a str,
    /// A tag, a digest or a range of versions.
    pub revision: &'a str,
    /// Of the layer to take. Without one it is the first.
    pub media_type: Option<&'a str>,
    pub is_plain_http: bool,
}

impl Wanted for Artifact<'_> {
    fn form(&self) -> Form {
        Form::Tree
    }

    fn address(&self) -> String {
        format!("{} {} {}", self.url, self.revision, self.media_type.unwrap_or_default())
    }

    fn is_pinned(&self) -> bool {
        self.revision.contains(':') || versions::is_exact(self.revision)
    }

    fn is_supported(&self) -> bool {
        self.url.starts_with("oci://")
    }

    fn download(&self, scratch: &Path) -> Result<PathBuf> {
        let repository = self.url.trim_start_matches("oci://");
        let oras = |arguments: &[&str], reference: &str| {
            let mut oras = Command::new("oras");
            oras.args(arguments).args(self.is_plain_http.then_some("--plain-http"));
            run(oras.arg("--").arg(reference).current_dir(scratch), &self.address())
        };
        let mut revision = self.revision.to_owned();
        if versions::is_range(&revision) {
            let tags = String::from_utf8(oras(&["repo", "tags"], repository)?)?;
            revision = versions::newest(&revision, tags.lines())
                .context("no tag is in its range")?
                .to_owned();
        }
        let reference =
            format!("{repository}{}{revision}", if revision.contains(':') { '@' } else { ':' });
        let manifest: Value = serde_json::from_slice(&oras(&["manifest", "fetch"], &reference)?)
            .context("its manifest is not JSON")?;
        let is_chosen =
            |layer: &&Value| self.media_type.is_none_or(|chosen| layer["mediaType"] == chosen);
        let digest =
            manifest.items("layers").iter().find(is_chosen).and_then(|layer| layer.text("digest"));
        let layer = format!("{repository}@{}", digest.context("it has no such layer")?);
        oras(&["blob", "fetch", "--output=tree.tgz"], &layer)?;
        Ok(scratch.join("tree.tgz"))
    }
}
