//! Reads a live cluster, and never writes to it.

pub mod api;
mod client;
mod connection;
mod helm;
mod kinds;
mod kubeconfig;
mod login;
mod lookup;
mod oidc;
mod proxy;
mod reader;
mod tls;
mod url;

use anyhow::{Context, Result, anyhow};
use waitknot::{Install, Settings};

pub use connection::{Cluster, ClusterName};
pub use lookup::{Lookup, Named};

impl Cluster {
    /// What the analysis uses of the cluster. A kind that is absent or forbidden is a gap.
    ///
    /// Waits cross namespaces, so every namespace is read where RBAC allows it. Where it does not,
    /// `namespace` is read instead, or else the namespace of the kubeconfig's context.
    ///
    /// What `progress` returns is held while it reads, which is after a login helper has had the terminal.
    pub fn read<P>(
        &self,
        namespace: Option<&str>,
        helm_releases: bool,
        settings: &Settings,
        progress: impl FnOnce() -> P,
    ) -> Result<Install> {
        self.run(async |client| {
            let _shown = progress();
            reader::read(
                client,
                namespace.unwrap_or(client.default_namespace()),
                helm_releases,
                settings,
            )
            .await
        })
    }

    /// Looks for one object, of any kind. Of a Secret or a ConfigMap it gets only the metadata.
    pub fn look_up(&self, named: Named<'_>) -> Result<Lookup> {
        self.run(async |client| lookup::find(client, named).await)
    }

    fn run<T>(
        &self,
        requests: impl AsyncFnOnce(&kube::Client) -> Result<T, api::Failure>,
    ) -> Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .context("cannot start")?;
        runtime.block_on(async {
            let answer = requests(&self.client()?).await;
            answer.map_err(|failure| {
                anyhow!("cannot read the cluster at {}: {failure}", self.route())
            })
        })
    }
}
