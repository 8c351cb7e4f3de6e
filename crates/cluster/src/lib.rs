//! Reads a live cluster, and never writes to it.

pub mod api;
mod client;
mod connection;
mod helm;
mod kinds;
mod kubeconfig;
mod login;
mod oidc;
mod proxy;
mod reader;
mod tls;
mod url;

use anyhow::{Context, Result, anyhow};
use waitknot::{Install, Settings};

pub use connection::{Cluster, ClusterName};

impl Cluster {
    /// What the analysis uses of the cluster. A kind that is absent or forbidden is a gap.
    ///
    /// Waits cross namespaces, so every namespace is read where RBAC allows it. Where it does not,
    /// `namespace` is read instead, or else the namespace of the kubeconfig's context.
    pub fn read(&self, namespace: Option<&str>, helm_releases: bool, settings: &Settings) -> Result<Install> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start")?;
        runtime.block_on(async {
            let client = self.client()?;
            let namespace = namespace.unwrap_or(client.default_namespace());
            let install = reader::read(&client, namespace, helm_releases, settings).await;
            install.map_err(|failure| anyhow!("cannot read the cluster at {}: {failure}", self.route()))
        })
    }
}
