//! What building one installer's source gives.

use std::path::{Path, PathBuf};

use waitknot::{Chart, FailedBuild, Gap, GapKind, Object};

use super::documents::Documents;

#[derive(Clone, Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// The charts that the objects were rendered from.
    pub charts: Vec<Chart>,
    /// The user's files that went into it.
    pub files: Vec<PathBuf>,
    /// What was left out.
    pub gaps: Vec<Gap>,
    /// What the installer would fail on too.
    pub failures: Vec<FailedBuild>,
    /// What was left out because it is wrong.
    pub faults: Vec<String>,
}

impl Build {
    pub fn gap(kind: GapKind, message: String) -> Self {
        Self { gaps: vec![Gap::new(kind, message)], ..Self::default() }
    }

    pub fn fault(message: String) -> Self {
        Self { faults: vec![message], ..Self::default() }
    }

    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.faults.is_empty() && self.failures.is_empty()
    }

    pub fn absorb(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.charts.extend(other.charts);
        self.files.extend(other.files);
        self.gaps.extend(other.gaps);
        self.failures.extend(other.failures);
        self.faults.extend(other.faults);
    }

    pub fn pass_over_miscased(&mut self, file: &Path, tool: &str, documents: &Documents) {
        self.faults.push(format!(
            "{}: {tool} does not apply it, since its extension is not in lower case",
            documents.name(file)
        ));
    }

    /// Adds the objects of one file.
    pub fn read(&mut self, file: PathBuf, documents: &Documents) {
        match documents.objects(&file) {
            Ok(objects) if objects.iter().any(|object| object.kind().starts_with("ENC[")) => {
                self.gaps.push(Gap::new(
                    GapKind::Encrypted,
                    format!("{} is encrypted, names and all", documents.name(&file)),
                ));
            }
            Ok(objects) => self.objects.extend(objects.iter().cloned()),
            Err(fault) => self.faults.push(fault),
        }
        self.files.push(file);
    }
}
