//! From paths on the command line to an install.

pub mod chart;
pub mod files;
pub mod terraform;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use waitknot::Install;

use crate::output;

#[derive(Args)]
pub struct Input {
    /// Files, folders, or - for standard input; together they are one install
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long)]
    namespace: Option<String>,
    /// What applies the objects that belong to no Flux or Argo CD object [default: inferred from annotations]
    #[arg(long, value_enum)]
    installer: Option<Installer>,
    /// Helm runs with --wait
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    chart: chart::Options,
    #[command(flatten)]
    terraform: terraform::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Installer {
    Helm,
    Argocd,
    Kubectl,
}

impl Input {
    pub fn load(&self) -> Result<Install> {
        let mut install = self.empty_install();
        for path in &self.paths {
            if chart::is_chart(path) {
                let by_argo_cd = matches!(self.installer, Some(Installer::Argocd));
                chart::load(path, &self.chart, self.namespace.as_deref(), by_argo_cd, &mut install)?;
                continue;
            }
            if terraform::is_terraform(path) {
                terraform::load(path, &self.terraform, &mut install)?;
                continue;
            }
            let read = files::read(path)?;
            if read.objects.is_empty() {
                install.add_gap(format!("{} holds no Kubernetes objects", path.display()));
            }
            for cause in read.skipped {
                output::complain("skipped", &cause);
                install.add_gap(format!("skipped {cause}"));
            }
            install.extend(read.objects);
        }
        Ok(install)
    }

    fn empty_install(&self) -> Install {
        let mut install = Install::default();
        if let Some(namespace) = &self.namespace {
            install.set_namespace(namespace);
        }
        if let Some(installer) = self.installer {
            install.set_installer(match installer {
                Installer::Helm => waitknot::Installer::Helm,
                Installer::Argocd => waitknot::Installer::ArgoCd,
                Installer::Kubectl => waitknot::Installer::Kubectl,
            });
        }
        if self.wait {
            install.set_helm_waits();
        }
        install
    }
}
