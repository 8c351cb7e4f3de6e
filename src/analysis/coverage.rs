//! How much was read of what the installers apply.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use waitknot_object::{Id, Object, kinds};

use crate::input::Install;
use crate::tools::TOOLS;

/// How many installers of one kind there are, and of how many the content is among the objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// All of them.
    pub installers: usize,
    /// Those that were read in full.
    pub read: usize,
}

impl Install {
    /// How much was read of what the installers apply, by their kind.
    pub fn coverage(&self) -> BTreeMap<&str, Coverage> {
        let owner = |object: &Object| {
            object.installer.clone().or_else(|| TOOLS.stamped_installer(object).map(Arc::new))
        };
        let read: HashSet<Arc<Id>> =
            self.objects.iter().filter_map(owner).chain(self.facts.read.clone()).collect();
        let unread: HashSet<&Arc<Id>> = self.facts.unread.iter().collect();
        let mut coverage: BTreeMap<&str, Coverage> = BTreeMap::new();
        for installer in self
            .objects
            .iter()
            .filter(|object| kinds::role(object.id.kind()) == kinds::Role::Installer)
        {
            // A label may name an installer without its namespace.
            let unplaced = Id::new(installer.id.kind(), "", installer.name());
            let has_members = read.contains(&installer.id) || read.contains(&unplaced);
            let count = coverage.entry(installer.kind()).or_default();
            count.installers += 1;
            count.read += usize::from(has_members && !unread.contains(&installer.id));
        }
        coverage
    }
}
