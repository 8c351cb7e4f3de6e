//! From a kubeconfig to a client.

use std::env;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[group(id = "connection")]
pub struct Connection {
    /// The kubeconfig to use [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl Connection {
    /// Contacts nothing yet.
    pub async fn config(&self) -> Result<Config> {
        let mut config = match self.load_kubeconfig().await {
            Ok(config) => config,
            Err(error) if self.kubeconfig.is_some() || self.context.is_some() => return Err(no_cluster(error)),
            Err(error) => Config::incluster().map_err(|_| no_cluster(error))?,
        };
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        if bypasses_proxy(&config) {
            config.proxy_url = None;
        }
        Ok(config)
    }

    async fn load_kubeconfig(&self) -> Result<Config, KubeconfigError> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        match &self.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await,
            None => Config::from_kubeconfig(&options).await,
        }
    }
}

pub fn client(config: Config) -> Result<Client> {
    let url = config.cluster_url.clone();
    Client::try_from(config).map_err(|error| anyhow!("cannot connect to the cluster at {url}: {error}"))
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
