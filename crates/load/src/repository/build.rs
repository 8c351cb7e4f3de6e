//! What building one installer's source gives.

use std::path::{Path, PathBuf};

use waitknot::{Chart, FailedBuild, Gap, GapKind, Object};

use super::documents::Documents;
use crate::doubled;

#[derive(Clone, Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// The charts that the objects were rendered from.
    pub charts: Vec<Chart>,
    /// The user's files that went into it.
    pub files: Vec<PathBuf>,
    /// What was left out.
    pub gaps: Vec<Gap>,
    /// What was left out and is other people's software, which holds no installer.
    pub elsewhere: Vec<Gap>,
    /// What the installer would fail on too.
    pub failures: Vec<FailedBuild>,
    /// What waitknot could not read, each with its file and cause.
    pub faults: Vec<String>,
    pub outcomes: Outcomes,
}

/// What became of the installers that were built.
#[derive(Clone, Default)]
pub struct Outcomes {
    pub failed: Vec<(Object, FailedBuild)>,
    /// Those that were read in full.
    pub read: Vec<Object>,
    /// How many were read but for a chart from elsewhere.
    pub partly_read: usize,
    /// What they pass over without a word, though its author is unlikely to know.
    pub passed_over: Vec<Gap>,
}

impl Build {
    pub fn gap(kind: GapKind, message: String) -> Self {
        Self { gaps: vec![Gap::new(kind, message)], ..Self::default() }
    }

    pub fn left_out(gap: Gap) -> Self {
        Self { gaps: vec![gap], ..Self::default() }
    }

    /// For the manifests at a URL, which were not read.
    pub fn remote(url: &str, gap: Gap, place: impl FnOnce(Object) -> Object) -> Self {
        let mut build =
            Self { objects: vec![place(waitknot::remote_base(url))], ..Self::default() };
        if waitknot::is_known_url(url) { &mut build.elsewhere } else { &mut build.gaps }.push(gap);
        build
    }

    pub fn fault(message: String) -> Self {
        Self { faults: vec![message], ..Self::default() }
    }

    /// The installer fails on it too. The finding points at this field of the installer.
    pub fn failure(installer: &Object, field: &str, cause: String) -> Self {
        let failure = FailedBuild { cause, location: installer.locate(field), is_certain: true };
        Self { failures: vec![failure], ..Self::default() }
    }

    pub fn is_complete(&self) -> bool {
        self.elsewhere.is_empty() && self.has_every_installer()
    }

    pub fn has_every_installer(&self) -> bool {
        self.gaps.is_empty()
            && self.faults.is_empty()
            && self.failures.is_empty()
            && self.outcomes.failed.is_empty()
    }

    /// For what went through kustomize, which was given the files without their doubled keys.
    pub fn refuse_doubled_keys(&mut self) {
        self.failures.extend(self.objects.iter().filter_map(doubled::refusal_by_kustomize));
    }

    /// Ends the build of an installer. `is_sure` says whether the installer is known to get the very files that were
    /// built; if not, a failure proves nothing.
    pub fn of_installer(mut self, installer: &Object, is_sure: impl FnOnce() -> bool) -> Self {
        const MOST_CAUSES: usize = 3;
        let mut failures = std::mem::take(&mut self.failures);
        failures.sort_by_key(|failure| !failure.is_certain);
        let Some(first) = failures.first() else {
            let lost = self.objects.iter().filter_map(doubled::missing_separator);
            self.outcomes.passed_over.extend(lost.map(|message| Gap::new(GapKind::Stray, message)));
            return self;
        };
        let mut causes: Vec<String> =
            failures.iter().take(MOST_CAUSES).map(|one| one.cause.clone()).collect();
        if failures.len() > MOST_CAUSES {
            causes.push(format!("and {} more", failures.len() - MOST_CAUSES));
        }
        let failure = FailedBuild {
            cause: causes.join("; "),
            is_certain: first.is_certain && is_sure(),
            ..first.clone()
        };
        self.outcomes.failed.push((installer.clone(), failure));
        self
    }

    pub fn absorb(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.charts.extend(other.charts);
        self.files.extend(other.files);
        self.gaps.extend(other.gaps);
        self.elsewhere.extend(other.elsewhere);
        self.failures.extend(other.failures);
        self.faults.extend(other.faults);
        self.outcomes.failed.extend(other.outcomes.failed);
        self.outcomes.read.extend(other.outcomes.read);
        self.outcomes.partly_read += other.outcomes.partly_read;
        self.outcomes.passed_over.extend(other.outcomes.passed_over);
    }

    pub fn pass_over_miscased(&mut self, file: &Path, tool: &str, documents: &Documents) {
        let file = documents.name(file);
        let message =
            format!("{file}: {tool} does not apply it, since its extension is not in lower case");
        self.outcomes.passed_over.push(Gap::new(GapKind::Stray, message));
    }

    /// Adds the objects of one file.
    pub fn read(&mut self, file: PathBuf, documents: &Documents) {
        if let Some(gap) = documents.excluded(&file) {
            return self.gaps.push(gap);
        }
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
