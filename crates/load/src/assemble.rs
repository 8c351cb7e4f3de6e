//! From what folders hold to installs.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use waitknot::{Gap, GapKind, Install};

use crate::repository::{self, Contents, Part};
use crate::tools::{self, helm, terraform};
use crate::{Exclusions, Input, Loaded, Progress, holds_nothing, note};

/// The kind and name of every installer of a repository.
type Installers = Arc<HashSet<(String, String)>>;

impl Input {
    /// `common` holds what was given beside the folders, and joins each cluster.
    pub(crate) fn assemble(
        &self,
        contents: Contents,
        mut common: Install,
        searched: &[PathBuf],
        exclusions: &Exclusions,
    ) -> Result<Vec<Loaded>> {
        let Contents { mut parts, charts, modules, gaps, has_entries } = contents;
        let progress = Progress::of("Rendering");
        progress.add(charts.len() + modules.len());
        let charts = charts.par_iter().map(|path| Ok(self.chart_alone(path, has_entries)));
        let modules = modules.par_iter().map(|path| self.modules_alone(path, exclusions));
        let count = |loaded: Result<Loaded>| loaded.inspect(|one| progress.step(&one.name));
        let alone: Vec<Loaded> = charts.chain(modules).map(count).collect::<Result<_>>()?;
        drop(progress);

        let is_empty = parts.iter().all(|part| part.objects.is_empty())
            && alone.iter().all(|loaded| loaded.install.objects().is_empty());
        if is_empty {
            searched
                .iter()
                .for_each(|path| common.add_gap(Gap::new(GapKind::Empty, holds_nothing(path))));
        }
        // Without a cluster to join, what was given beside the folders stands alone, and so do its gaps.
        if parts.iter().all(|part| part.is_unreached) {
            parts.push(Part::default());
        }
        let passed_over = parts.iter().flat_map(|part| &part.outcomes.passed_over);
        passed_over
            .map(|gap| gap.message.as_str())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(note);
        gaps.into_iter().for_each(|gap| common.add_gap(gap));

        let mut everywhere = HashSet::new();
        if parts.iter().filter(|part| !part.objects.is_empty()).count()
            + usize::from(!common.objects().is_empty())
            > 1
        {
            let installers = parts
                .iter()
                .flat_map(|part| &part.objects)
                .filter(|object| tools::is_installer(object));
            everywhere
                .extend(installers.map(|object| (object.kind().into(), object.name().into())));
        }
        let everywhere = Arc::new(everywhere);
        Ok(parts
            .into_iter()
            .map(|part| self.cluster(part, &common, &everywhere))
            .chain(alone)
            .collect())
    }

    /// A chart that no installer uses. In a repository with an entry point it is a stray.
    fn chart_alone(&self, path: &Path, is_stray: bool) -> Loaded {
        let mut install = self.empty_install();
        // A library is read with each chart that depends on it.
        match (!helm::is_library(path)).then(|| self.load_chart(path, &mut install)) {
            None => {}
            Some(Ok(unread)) => unread.into_iter().for_each(|gap| install.add_gap(gap)),
            Some(Err(error)) => {
                let gap = unrendered(&error);
                install = self.empty_install();
                install.add_gap(if is_stray { repository::as_stray(gap) } else { gap });
            }
        }
        Loaded::new(path.display().to_string(), install)
    }

    fn modules_alone(&self, path: &Path, exclusions: &Exclusions) -> Result<Loaded> {
        let mut install = self.empty_install();
        terraform::load_modules(path, &self.terraform, exclusions, &mut install);
        terraform::load_juju_status(&self.terraform, &mut install)?;
        Ok(Loaded::new(format!("{} (Terraform)", path.display()), install))
    }

    fn cluster(&self, part: Part, common: &Install, everywhere: &Installers) -> Loaded {
        let mut install = if part.is_unreached { self.empty_install() } else { common.clone() };
        let is_by_hand = part.has_installers || (part.is_unreached && !part.is_overlay);
        if is_by_hand && self.installer.is_none() && install.objects().is_empty() {
            install.set_installer(waitknot::Installer::Kubectl);
        }
        if part.is_complete {
            install.set_complete();
        }
        if part.is_unreached {
            install.set_unreached();
        }
        if part.is_shelved {
            install.set_shelved();
        }
        install.set_installers_elsewhere(everywhere.clone());
        part.fetched.iter().for_each(|origin| install.add_fetched(origin, origin));
        part.unread.iter().for_each(|installer| install.set_unread(installer));
        part.outcomes.read.iter().for_each(|installer| install.set_read(installer));
        part.outcomes
            .failed
            .into_iter()
            .for_each(|(installer, failure)| install.add_failed_build(&installer, failure));
        install.extend(part.objects);
        part.gaps.into_iter().chain(part.outcomes.passed_over).for_each(|gap| install.add_gap(gap));
        part.missing_separators
            .iter()
            .for_each(|message| self.add_missing_separator(message, false, &mut install));
        part.charts.into_iter().for_each(|(installer, chart)| install.add_chart(&installer, chart));
        part.preinstalled_charts.iter().for_each(|chart| install.add_preinstalled_chart(chart));
        Loaded { name: part.name, install, partly_read: part.outcomes.partly_read }
    }
}

/// The gap that a chart is, if it cannot be rendered.
pub fn unrendered(error: &anyhow::Error) -> Gap {
    let kind = match error.downcast_ref() {
        Some(helm::Failure::Unread(gap)) => gap.kind,
        _ => GapKind::Invalid,
    };
    Gap::new(kind, format!("{error:#}"))
}
