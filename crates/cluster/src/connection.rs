//! Chooses the cluster, as kubectl does.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use hyper::Uri;
use kube::{Client, Config};
use waitknot::text::plain;

use crate::kubeconfig::Source;
use crate::login::Login;
use crate::proxy::Proxy;
use crate::{client, url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any watch is asked to last, so only a dead connection is silent for this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const HOW_TO_NAME_ONE: &str = "Name one with KUBECONFIG, --kubeconfig or --context.";

/// A cluster, and the way to reach it.
pub struct Cluster {
    name: ClusterName,
    config: Config,
    login: Login,
    proxy: Option<Proxy>,
}

/// Says which cluster is meant. It holds no login.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterName {
    /// The kubeconfig's context, or none where the pod's service account is used.
    pub context: Option<String>,
    /// The API server's URL.
    pub server: String,
}

impl Cluster {
    /// The cluster that kubectl would use with this `--kubeconfig` and `--context`. Contacts nothing yet.
    ///
    /// The pod's own cluster is taken only if no kubeconfig is named or found, and no context is
    /// named. Otherwise a typing error would have the wrong cluster pass for the right one.
    pub fn find(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let context = context.filter(|name| !name.is_empty());
        let found = match (Source::find(kubeconfig), context) {
            (Some(source), _) => Self::of_kubeconfig(source, context),
            (None, Some(name)) => {
                Err(anyhow!("there is no kubeconfig, and so no context named {name}"))
            }
            (None, None) => Self::of_pod(),
        };
        found.map_err(|cause| anyhow!("no cluster to read: {cause:#}\n{HOW_TO_NAME_ONE}"))
    }

    fn of_kubeconfig(source: Source, context: Option<&str>) -> Result<Self> {
        let mut chosen = source.choose(context)?;
        let proxy = Proxy::choose(chosen.proxy_url.as_deref(), &chosen.config.cluster_url)?;
        let login = Login::take(&mut chosen.config, source, &chosen.context)?;
        let name = ClusterName::new(Some(chosen.context), &chosen.config.cluster_url);
        Ok(Self { name, config: chosen.config, login, proxy })
    }

    fn of_pod() -> Result<Self> {
        if std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            bail!("there is no kubeconfig");
        }
        let config = Config::incluster()
            .map_err(|error| anyhow!("{error}"))
            .context("there is no kubeconfig, and the pod's service account cannot be used")?;
        let name = ClusterName::new(None, &config.cluster_url);
        Ok(Self { name, config, login: Login::InConfig, proxy: None })
    }

    /// Its context and its server.
    pub fn name(&self) -> &ClusterName {
        &self.name
    }

    /// Its server, and the proxy on the way, for an error.
    pub(crate) fn route(&self) -> String {
        match &self.proxy {
            Some(proxy) => format!("{} through the proxy {proxy}", self.name.server),
            None => self.name.server.clone(),
        }
    }

    pub(crate) fn client(&self) -> Result<Client> {
        self.connect(self.config.clone())
    }

    /// A client that reports each failure at once. Call it inside a Tokio runtime.
    pub fn client_without_retries(&self) -> Result<Client> {
        let mut config = self.config.clone();
        config.default_retry = false;
        config.read_timeout = Some(LONGEST_SILENCE);
        self.connect(config)
    }

    fn connect(&self, mut config: Config) -> Result<Client> {
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        client::build(config, self.login.clone(), self.proxy.as_ref())
            .with_context(|| format!("cannot connect to {}", self.name))
    }
}

impl ClusterName {
    fn new(context: Option<String>, server: &Uri) -> Self {
        Self { context, server: url::without_login(server) }
    }
}

impl fmt::Display for ClusterName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.context {
            Some(context) => write!(f, "context {} at {}", plain(context), self.server),
            None => write!(f, "this pod's cluster at {}", self.server),
        }
    }
}
