//! The same build in few files, since each costs kustomize about as much as an object does.
//!
//! Each overlay gets a numbered folder, with its manifests in one file and its patches in place. So builds that differ
//! only in where their files lie are the same input. kustomize's complaints about it would name no file of the user's.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use waitknot_object::Json;

use super::{Content, Stage};
use crate::repository::edits::remove;
use crate::repository::kustomize::FILE_NAMES;

/// An overlay is written once for each time that it is included.
const MOST_INCLUDED: usize = 5_000;

pub type Files = Vec<(PathBuf, Vec<u8>)>;

#[derive(Default)]
struct Writer {
    files: Files,
    overlays: usize,
    /// The overlays that lead to the current one.
    including: Vec<PathBuf>,
}

impl Stage<'_> {
    /// The top's folder and kustomization, and all other files. `None` where the real layout matters.
    pub(super) fn compact(&self, folder: &Path) -> Option<((PathBuf, Value), Files)> {
        let mut writer = Writer::default();
        let top = (self.included <= MOST_INCLUDED).then(|| self.write(folder, &mut writer))??;
        Some((top, writer.files))
    }

    fn write(&self, folder: &Path, writer: &mut Writer) -> Option<(PathBuf, Value)> {
        // kustomize refuses a base that holds an overlay which includes it.
        if writer.including.iter().any(|above| above.starts_with(folder)) {
            return None;
        }
        let Content::Fields(fields) = self.files.get(&folder.join(FILE_NAMES[0]))? else {
            return None;
        };
        let (own, mut kustomization) = (PathBuf::from(writer.overlays.to_string()), fields.clone());
        writer.overlays += 1;
        writer.including.push(folder.to_owned());
        for list in ["resources", "components"] {
            let paths = fields.strings(list).map(|reference| joined(folder, reference));
            kustomization[list] = self.write_list(&paths.collect::<Vec<_>>(), &own, writer)?.into();
        }
        writer.including.pop();

        let is_data = |path: &Path| {
            let first =
                path.strip_prefix(folder).ok().and_then(|within| within.iter().next()?.to_str());
            first.is_some_and(|name| name.starts_with(".data-"))
        };
        let data = self.files.range(folder.join(".data-")..).take_while(|(path, _)| is_data(path));
        let mut data: Vec<_> =
            data.chain(self.files.get_key_value(&folder.join(".empty"))).collect();
        for patch in
            kustomization.get_mut("patches").and_then(Value::as_array_mut).into_iter().flatten()
        {
            let file = patch
                .text("path")
                .filter(|_| patch["patch"].is_null())
                .map(|path| joined(folder, path));
            if let Some(at) = data.iter().position(|(path, _)| Some(*path) == file.as_ref()) {
                patch["patch"] =
                    String::from_utf8(self.bytes(data.swap_remove(at).1).ok()?).ok()?.into();
                remove(patch, "path");
            }
        }
        for (path, content) in data {
            writer
                .files
                .push((own.join(path.strip_prefix(folder).ok()?), self.bytes(content).ok()?));
        }
        Some((own, kustomization))
    }

    /// Returns the references to them from the folder `own`.
    fn write_list(
        &self,
        paths: &[PathBuf],
        own: &Path,
        writer: &mut Writer,
    ) -> Option<Vec<String>> {
        let mut references = Vec::new();
        let is_file = |path: &PathBuf| self.files.contains_key(path);
        for run in paths.chunk_by(|one, next| is_file(one) && is_file(next)) {
            if is_file(&run[0]) {
                let name = format!("./{}.yaml", writer.files.len());
                let texts = run.iter().map(|path| self.bytes(&self.files[path]).ok());
                writer.files.push((own.join(&name), texts.collect::<Option<Vec<_>>>()?.concat()));
                references.push(name);
            } else {
                let (base, kustomization) = self.write(&run[0], writer)?;
                writer.files.push((base.join(FILE_NAMES[0]), kustomization.to_string().into()));
                references.push(format!("../{}", base.display()));
            }
        }
        Some(references)
    }
}

/// Staged references have no link in them.
fn joined(folder: &Path, reference: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(reference).components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            Component::CurDir => {}
            name => path.push(name),
        }
    }
    path
}
