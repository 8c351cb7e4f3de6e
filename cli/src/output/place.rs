//! Files as a code host names them: from the top of the repository, wherever the command was run.

use std::path::{Component, Path, PathBuf};

use waitknot::{Finding, Location};

pub struct Checkout {
    current: PathBuf,
    top: PathBuf,
}

pub struct Place {
    /// With `/` between its parts.
    pub path: String,
    /// If not, the path is absolute.
    pub is_inside: bool,
    pub line: Option<u64>,
}

impl Checkout {
    /// The Git checkout around the current folder, or else that folder.
    pub fn around_here() -> Self {
        let current = Path::new(".").canonicalize().unwrap_or_default();
        let top = current
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&current)
            .to_owned();
        Self { current, top }
    }

    pub fn place(&self, location: &Location) -> Option<Place> {
        let (path, is_inside) = self.path(location.file.as_deref()?);
        Some(Place { path, is_inside, line: location.line })
    }

    /// Where to pin a finding. A host can show only what the repository holds, which a chart's templates may not be.
    pub fn anchor(&self, finding: &Finding) -> Option<Place> {
        let locations =
            [&finding.location].into_iter().chain(finding.chain.iter().map(|step| &step.location));
        let places = || locations.clone().filter_map(|location| self.place(location));
        places()
            .find(|place| place.is_inside && self.top.join(&place.path).is_file())
            .or_else(|| places().next())
    }

    /// The path, and whether it is inside the checkout.
    pub fn path(&self, given: &str) -> (String, bool) {
        let whole = self.current.join(given);
        let whole = whole.canonicalize().unwrap_or_else(|_| without_dots(&whole));
        let inside = whole.strip_prefix(&self.top).ok();
        (
            inside.unwrap_or(&whole).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            inside.is_some(),
        )
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}
