//! The flags that choose a cluster.

use std::path::PathBuf;

use anyhow::Result;
use waitknot_cluster::Cluster;

#[derive(clap::Args)]
#[group(id = "connection")]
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
}
