//! The flags that choose a cluster, and reading it.

use std::path::PathBuf;

use anyhow::Result;
use waitknot::{Finding, Settings};
use waitknot_cluster::Cluster;
use waitknot_load::{Loaded, Progress, unknown};

use crate::output::coverage::{self, Origin};

#[derive(clap::Args)]
#[group(id = "connection")]
#[command(next_help_heading = "Cluster")]
pub struct Connection {
    /// The kubeconfig to use [default: $KUBECONFIG, ~/.kube/config, or without one the pod's service account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl Connection {
    /// Reads the kubeconfig, and contacts nothing yet.
    pub fn find(&self) -> Result<Cluster> {
        Cluster::find(self.kubeconfig.as_deref(), self.context.as_deref())
    }

    /// The commands name the kubeconfig and the context that were given, so that they reach the same cluster.
    pub fn add_commands(&self, findings: &mut [Finding]) {
        let kubeconfig =
            self.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display()));
        let flags: Vec<String> =
            kubeconfig.chain(self.context.iter().map(|name| format!("--context={name}"))).collect();
        for fix in findings.iter_mut().flat_map(|finding| &mut finding.fixes) {
            fix.commands = waitknot::fix::commands(fix, &flags);
        }
    }
}

/// What to read of a cluster.
#[derive(clap::Args)]
pub struct Reading {
    #[command(flatten)]
    pub connection: Connection,
    /// Read every Helm release's Secret, for its hooks and templates, and not only the pending ones
    #[arg(long, help_heading = "Cluster")]
    helm_releases: bool,
    /// Look in every namespace, which is the default
    #[arg(short = 'A', long, conflicts_with = "namespace", help_heading = "Cluster")]
    all_namespaces: bool,
}

impl Reading {
    /// The cluster's objects, and which cluster it is.
    pub fn read(
        &self,
        cluster: &Cluster,
        namespace: Option<&str>,
        settings: &Settings,
    ) -> Result<(Loaded, Origin)> {
        let name = cluster.name();
        let named = coverage::Cluster {
            context: name.context.clone(),
            server: name.server.clone(),
            described: name.to_string(),
        };
        let mut install = cluster.read(namespace, self.helm_releases, settings, || {
            Progress::of("Reading the cluster")
        })?;
        unknown::gaps_of_cluster(install.objects())
            .into_iter()
            .for_each(|gap| install.add_gap(gap));
        Ok((Loaded::new(String::new(), install), Origin { settings: None, cluster: Some(named) }))
    }
}
