//! `waitknot serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use waitknot_host::{Compilation, Options, Policy};

use super::cluster::Connection;
use crate::Outcome;
use crate::options::Configuration;
use waitknot_provider::{self as provider, Cache, Judge, Listeners, Metrics, Names, Tls, TlsFiles};

#[derive(clap::Args)]
pub struct Args {
    /// The admission policy's module
    #[arg(long, value_name = "FILE")]
    module: PathBuf,
    #[command(flatten)]
    configuration: Configuration,
    /// Where Gatekeeper connects, over TLS 1.3; [::]:PORT takes IPv4 and IPv6
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// The server's certificate chain, as PEM; it is reloaded when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert: PathBuf,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE")]
    tls_key: PathBuf,
    /// Accept only clients with a certificate from one of these authorities, such as Gatekeeper's; without it, replies name no objects
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// Where /healthz, /readyz and /metrics are served, over plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    health_listen: SocketAddr,
    /// A review that takes longer is allowed; keep it below the Provider's timeout
    #[arg(long, value_name = "MS", default_value_t = 1_800, value_parser = value_parser!(u64).range(1..=30_000))]
    deadline_ms: u64,
    /// A review that needs more memory is allowed
    #[arg(long, value_name = "MIB", default_value_t = 256, value_parser = value_parser!(u16).range(1..4_096))]
    max_memory_mib: u16,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start")?;
    let served = runtime.block_on(serve(args));
    // Every reply has been sent. A module that is still running has nobody to answer.
    runtime.shutdown_background();
    served.map(|()| Outcome::Passed)
}

async fn serve(args: &Args) -> Result<()> {
    let queries = waitknot::admission::queries(&args.configuration.settings()?);
    let settings = args.configuration.json()?;
    let may_name = args.client_ca.is_some() || settings["redactOtherNamespaces"] == false;
    let names = if may_name { Names::Shown } else { Names::Withheld };
    let settings = settings.to_string();
    let tls = Tls::load(TlsFiles {
        certificate: args.tls_cert.clone(),
        key: args.tls_key.clone(),
        client_ca: args.client_ca.clone(),
    })?;
    let cluster = args.connection.find()?;
    let deadline = Duration::from_millis(args.deadline_ms);
    let policy = load_policy(args, &settings, deadline)
        .with_context(|| args.module.display().to_string())?;
    let listeners = Listeners::bind(args.listen, args.health_listen)?;

    provider::log("info", &format!("reading {}", cluster.name()));
    if names == Names::Withheld {
        provider::log(
            "warning",
            "without --client-ca any client is answered, so replies name no objects",
        );
    }
    let metrics = Arc::new(Metrics::default());
    let cache = Arc::new(Cache::start(cluster.client_without_retries()?, queries, &metrics));
    let judge = Judge::new(policy, settings, cache.clone(), names, metrics.clone());
    provider::serve(listeners, tls, judge, cache, metrics, deadline).await
}

fn load_policy(args: &Args, settings: &str, deadline: Duration) -> Result<Policy> {
    let max_memory_bytes = usize::from(args.max_memory_mib) << 20;
    let options = Options { deadline, max_memory_bytes, compilation: Compilation::Optimized };
    let policy = Policy::new(&std::fs::read(&args.module)?, options)?;
    policy.validate_settings(settings.as_bytes())?;
    Ok(policy)
}
