//! The Terraform roots that call a local module, found without evaluating anything.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::repository::documents::Documents;

/// For each module's folder, the files that call it.
pub struct Calls(HashMap<PathBuf, Vec<PathBuf>>);

impl Calls {
    pub fn in_files(files: &[&PathBuf], documents: &Documents) -> Self {
        let mut callers: HashMap<_, Vec<PathBuf>> = HashMap::new();
        for &file in files {
            for module in called_by(file, documents) {
                callers.entry(module).or_default().push(file.clone());
            }
        }
        Self(callers)
    }

    /// The files of root modules that call the one in `folder`, by themselves or through others.
    pub fn roots_above(&self, folder: &Path) -> Vec<&PathBuf> {
        let (mut callers, mut pending) = (BTreeSet::new(), vec![folder]);
        while let Some(module) = pending.pop() {
            let new = self.0.get(module).into_iter().flatten().filter(|&file| callers.insert(file));
            pending.extend(new.filter_map(|file| file.parent()));
        }
        let is_in_a_root =
            |file: &&PathBuf| file.parent().is_some_and(|own| !self.0.contains_key(own));
        callers.into_iter().filter(is_in_a_root).collect()
    }
}

/// A local source is always a quoted literal, so this finds it in HCL, in JSON and in a file that does not parse.
fn called_by(file: &Path, documents: &Documents) -> Vec<PathBuf> {
    let text = documents.text(file).unwrap_or_default();
    let sources = text.split("source").skip(1).filter_map(|rest| {
        let value = rest.trim_start_matches('"').trim_start().strip_prefix(['=', ':'])?;
        value.trim_start().strip_prefix('"')?.split('"').next()
    });
    let local = sources.filter(|source| source.starts_with("./") || source.starts_with("../"));
    local.filter_map(|source| file.parent()?.join(source).canonicalize().ok()).collect()
}
