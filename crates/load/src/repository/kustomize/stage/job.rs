//! What has been staged, as the bytes that kustomize gets.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::compact::Files;
use super::{Content, Stage, stream};
use crate::edited;
use crate::encoding::narrowed;
use crate::program::Censor;
use crate::repository::kustomize::job::Job;
use crate::repository::kustomize::{FILE_NAMES, batch, complaint};
use crate::repository::tree::has_extension;

impl Stage<'_> {
    /// With every shortcut that gives the same objects.
    pub fn job(&self, folder: &Path) -> io::Result<Job> {
        let (top, files) = self.compact(folder).map_or_else(|| self.as_laid_out(folder), Ok)?;
        let features = &self.features;
        let generated =
            features.generated.iter().map(|(kind, name)| (None, (*kind).to_owned(), name.clone()));
        let shares_a_run =
            !features.needs_own_run() && !batch::refers_across_namespaces(&self.origins.documents);
        Ok(Job {
            top,
            files,
            needs_schema: features.needs_schema(),
            has_secrets: self.has_secrets,
            names: shares_a_run.then(|| self.origins.names().chain(generated).collect()),
        })
    }

    /// With no shortcut that could be what it is refused for, and with the user's names of files.
    pub fn plain_job(&self, folder: &Path) -> io::Result<Job> {
        let (top, files) = self.as_laid_out(folder)?;
        Ok(Job { top, files, needs_schema: true, has_secrets: self.has_secrets, names: None })
    }

    fn as_laid_out(&self, folder: &Path) -> io::Result<((PathBuf, Value), Files)> {
        let (top, mut kustomization, mut files) =
            (folder.join(FILE_NAMES[0]), Value::Null, Vec::new());
        for (path, content) in &self.files {
            match content {
                Content::Fields(fields) if *path == top => kustomization = fields.clone(),
                _ => files.push((self.place(path)?, self.bytes(content)?)),
            }
        }
        Ok(((self.place(folder)?, kustomization), files))
    }

    pub(super) fn bytes(&self, content: &Content) -> io::Result<Vec<u8>> {
        Ok(match content {
            Content::Fields(fields) => fields.to_string().into(),
            Content::Text(text) => text.clone().into(),
            Content::CopyOf(source) => narrowed(edited::read(source)?),
            Content::Objects(numbers) => {
                let is_whole = self.features.may_read_crd_schemas();
                let marked = numbers.clone().map(|number| self.origins.marked(number, is_whole));
                stream(&marked.collect::<Vec<_>>()).into()
            }
        })
    }

    fn place(&self, path: &Path) -> io::Result<PathBuf> {
        path.strip_prefix(&self.tree.root).map(Path::to_owned).map_err(io::Error::other)
    }

    /// What kustomize may be quoted on: the paths, keys and names in the copy.
    pub fn censor(&self) -> Censor {
        let mut censor = Censor::default();
        for (path, content) in &self.files {
            censor.allow(&path.strip_prefix(&self.tree.root).unwrap_or(path).to_string_lossy());
            // What a generator reads may be nothing but a secret.
            if has_extension(path, &["yaml", "yml", "json"])
                || !matches!(content, Content::CopyOf(_))
            {
                let text =
                    String::from_utf8(self.bytes(content).unwrap_or_default()).unwrap_or_default();
                waitknot::read_values(&text, "")
                    .iter()
                    .flatten()
                    .for_each(|value| complaint::note(&mut censor, value));
            }
        }
        censor
    }
}
