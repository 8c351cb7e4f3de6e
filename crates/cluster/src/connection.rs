//! From a kubeconfig to a client.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;
use std::{env, fmt};

use anyhow::{Result, anyhow};
use kube::config::{Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use waitknot::text::plain;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A cluster, and the way to reach it.
pub struct Cluster {
    name: ClusterName,
    config: Config,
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
    pub fn find(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let load = || {
            let mut file = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
            file.current_context = context.map(str::to_owned).or(file.current_context);
            Ok((file.current_context.clone(), Config::try_from(file)?))
        };
        let (context, mut config) = match load() {
            Ok(found) => found,
            Err(error) if kubeconfig.is_some() || context.is_some() => return Err(no_cluster(error)),
            Err(error) => (None, Config::incluster().map_err(|_| no_cluster(error))?),
        };
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        if bypasses_proxy(&config) {
            config.proxy_url = None;
        }
        let url = &config.cluster_url;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
        let server = format!("{}://{host}{}", url.scheme_str().unwrap_or("http"), url.path().trim_end_matches('/'));
        Ok(Self { name: ClusterName { context, server }, config })
    }

    /// Its context and its server.
    pub fn name(&self) -> &ClusterName {
        &self.name
    }

    pub(crate) fn client(&self) -> Result<Client> {
        self.connect(self.config.clone())
    }

    /// A client that reports each failure at once. Call it inside a Tokio runtime.
    pub fn client_without_retries(&self) -> Result<Client> {
        let mut config = self.config.clone();
        config.default_retry = false;
        config.read_timeout = Some(Duration::from_secs(60));
        self.connect(config)
    }

    fn connect(&self, config: Config) -> Result<Client> {
        Client::try_from(config).map_err(|error| anyhow!("cannot connect to {}: {error}", self.name))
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

fn no_cluster(error: KubeconfigError) -> anyhow::Error {
    let cause = match error {
        KubeconfigError::CurrentContextNotSet => "the kubeconfig has no current context".to_owned(),
        KubeconfigError::LoadContext(name) => format!("the kubeconfig has no context named {name}"),
        KubeconfigError::ReadConfig(cause, path) => format!("{}: {cause}", path.display()),
        // The parser's own text quotes the lines around the fault, and those may hold a token.
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(location) => format!("the kubeconfig is malformed at line {}", location.line()),
            None => "the kubeconfig is malformed".to_owned(),
        },
        other => other.to_string(),
    };
    anyhow!("no cluster to read: {cause}\nName one with KUBECONFIG, --kubeconfig or --context.")
}

/// kube takes `HTTPS_PROXY` as kubectl does, but not its exceptions.
fn bypasses_proxy(config: &Config) -> bool {
    let variable = |name: &str| env::var(name).or_else(|_| env::var(name.to_lowercase())).unwrap_or_default();
    let is_from_environment = config.proxy_url.is_some() && config.proxy_url == variable("HTTPS_PROXY").parse().ok();
    is_from_environment && is_exempt(config.cluster_url.host().unwrap_or_default(), &variable("NO_PROXY"))
}

fn is_exempt(host: &str, no_proxy: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    let address = host.parse::<IpAddr>().ok();
    let covers = |entry: &str| match entry.split_once('/') {
        Some((network, prefix)) => address.is_some_and(|address| is_in_network(address, network, prefix) == Some(true)),
        None => {
            let domain = entry.trim_start_matches(['*', '.']);
            entry == "*" || host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || no_proxy.split(',').map(str::trim).filter(|entry| !entry.is_empty()).any(covers)
}

fn is_in_network(address: IpAddr, network: &str, prefix: &str) -> Option<bool> {
    let shared_bits = match (address, network.parse().ok()?) {
        (IpAddr::V4(address), IpAddr::V4(network)) => (address.to_bits() ^ network.to_bits()).leading_zeros(),
        (IpAddr::V6(address), IpAddr::V6(network)) => (address.to_bits() ^ network.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= prefix.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::is_exempt;

    #[test]
    fn no_proxy_covers_domains_networks_and_loopback() {
        let list = ".corp.example, 10.96.0.0/12,fd00::/8,";
        for host in ["api.corp.example", "corp.example", "10.100.0.1", "[fd00::1]", "127.0.0.1", "localhost"] {
            assert!(is_exempt(host, list), "{host}");
        }
        for host in ["notcorp.example", "10.112.0.1", "[fe80::1]", "api.example"] {
            assert!(!is_exempt(host, list), "{host}");
        }
        assert!(is_exempt("api.example", "*"));
    }
}
