//! Puts a client together from kube's layers. kube's own builder takes no TLS configuration.

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::AUTHORIZATION;
use hyper::{Request, Uri, rt};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::middleware::AuthLayer;
use kube::client::retry::RetryPolicy;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use rustls::ClientConfig;
use tower::retry::RetryLayer;
use tower::{BoxError, Service, ServiceBuilder};

use crate::login::{self, Login};
use crate::proxy::Proxy;
use crate::tls;

/// All of a client but the way to the server.
struct Parts {
    config: Config,
    tls: ClientConfig,
    kubes_login: Option<AuthLayer>,
    login: Login,
}

pub fn build(config: Config, login: Login, proxy: Option<&Proxy>) -> Result<Client> {
    let kubes_login = config.auth_layer().map_err(|error| describe(&error, &config))?;
    let mut for_tls = config.clone();
    if kubes_login.is_some() {
        // The plugin gave a token. Asking it for a certificate too could prompt the user again.
        for_tls.auth_info.exec = None;
    }
    let parts = Parts { tls: tls::configure(for_tls)?, config, kubes_login, login };

    let mut direct = HttpConnector::new();
    direct.enforce_http(false);
    direct.set_nodelay(true);
    let Some(proxy) = proxy else { return parts.over(direct) };
    if proxy.is_socks {
        let mut socks = SocksV5::new(proxy.url.clone(), direct);
        if let Some((user, password)) = proxy.login.clone() {
            socks = socks.with_auth(user, password);
        }
        return parts.over(socks);
    }
    let to_proxy = HttpsConnectorBuilder::new().with_tls_config(parts.tls.clone()).https_or_http();
    let mut tunnel = Tunnel::new(proxy.url.clone(), to_proxy.enable_http1().wrap_connector(direct));
    if let Some((user, password)) = &proxy.login {
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        tunnel = tunnel.with_auth(format!("Basic {encoded}").parse()?);
    }
    parts.over(tunnel)
}

impl Parts {
    fn over<C>(self, connector: C) -> Result<Client>
    where
        C: Service<Uri> + Clone + Send + Sync + 'static,
        C::Response: Connection + rt::Read + rt::Write + Send + Unpin + 'static,
        C::Future: Send + 'static,
        C::Error: Into<BoxError>,
    {
        let Self { config, tls, kubes_login, login } = self;
        let mut https = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        if let Some(name) = config.tls_server_name.clone() {
            let name =
                name.try_into().map_err(|_| anyhow!("tls-server-name is not a host name"))?;
            https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        let mut connector = TimeoutConnector::new(https.enable_http1().wrap_connector(connector));
        connector.set_connect_timeout(config.connect_timeout);
        connector.set_read_timeout(config.read_timeout);
        connector.set_write_timeout(config.write_timeout);

        let log_in = move |mut request: Request<Body>| {
            let login = login.clone();
            async move {
                if let Some(header) = login.header().await? {
                    request.headers_mut().insert(AUTHORIZATION, header);
                }
                Ok::<_, BoxError>(request)
            }
        };
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(
                config.default_retry.then(|| RetryLayer::new(RetryPolicy::server_retry())),
            )
            .option_layer(kubes_login)
            .layer(config.extra_headers_layer()?)
            .filter_async(log_in)
            .service(
                hyper_util::client::legacy::Builder::new(TokioExecutor::new()).build(connector),
            );
        Ok(Client::new(service, config.default_namespace))
    }
}

fn describe(error: &kube::Error, config: &Config) -> anyhow::Error {
    let kube::Error::Auth(error) = error else { return anyhow!("{error}") };
    match config.auth_info.exec.as_ref().and_then(|exec| exec.command.as_ref()) {
        Some(command) => anyhow!("{command}: {}", login::describe(error)),
        None => anyhow!("{}", login::describe(error)),
    }
}
