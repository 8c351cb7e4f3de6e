//! The two listeners, and an orderly end.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::routes::{self, Reply};
use super::{Cache, Judge, Metrics, Tls, log};

/// More wait in the kernel's backlog. With the cap on a body, this bounds the memory that requests take.
const MOST_CONNECTIONS: usize = 64;
/// What a connection may take beyond the deadline, so that a client that stalls gives up its place.
const CONNECTION_SLACK: Duration = Duration::from_secs(5);
/// A Service goes on sending connections to a pod for a moment after the pod is told to stop.
const LINGER: Duration = Duration::from_secs(2);
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// The provider's socket, and the one for health and metrics.
pub struct Listeners {
    provider: TcpListener,
    health: TcpListener,
}

struct Server {
    judge: Arc<Judge>,
    tls: Tls,
    cache: Arc<Cache>,
    metrics: Arc<Metrics>,
    deadline: Duration,
    is_stopping: AtomicBool,
}

impl Listeners {
    /// Listens on both addresses.
    pub async fn bind(provider: SocketAddr, health: SocketAddr) -> Result<Self> {
        let bind =
            async |address| TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"));
        Ok(Self { provider: bind(provider).await?, health: bind(health).await? })
    }
}

/// Answers until SIGTERM or SIGINT, and then finishes what it has accepted.
pub async fn serve(
    listeners: Listeners,
    tls: Tls,
    judge: Judge,
    cache: Arc<Cache>,
    metrics: Arc<Metrics>,
    deadline: Duration,
) -> Result<()> {
    let server = Arc::new(Server { judge: Arc::new(judge), tls, cache, metrics, deadline, is_stopping: false.into() });
    let stop = stop_signal().context("cannot handle signals")?;
    let (provider, health) = (listeners.provider.local_addr()?, listeners.health.local_addr()?);
    log("info", &format!("answering at https://{provider}/validate, with health and metrics at http://{health}"));

    let stopped = async {
        stop.await;
        log("info", "stopping");
        server.is_stopping.store(true, Ordering::Relaxed);
        sleep(LINGER).await;
    };
    let (mut reviews, mut probes) = (JoinSet::new(), JoinSet::new());
    let patience = deadline + CONNECTION_SLACK;
    tokio::select! {
        () = stopped => {}
        () = server.tls.keep_current() => {}
        () = accept(listeners.provider, &mut reviews, patience, |stream| server.clone().answer_gatekeeper(stream)) => {}
        () = accept(listeners.health, &mut probes, CONNECTION_SLACK, |stream| server.clone().answer_probe(stream)) => {}
    }
    while reviews.join_next().await.is_some() {}
    Ok(())
}

impl Server {
    async fn answer_gatekeeper(self: Arc<Self>, stream: TcpStream) {
        match self.tls.acceptor().accept(stream).await {
            Ok(stream) => {
                answer(stream, |request| routes::validate(request, &self.judge, self.deadline, &self.metrics)).await;
            }
            // A port check that connects and leaves.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
            Err(error) => {
                let failures = self.metrics.count_refusal("tls");
                if failures.is_power_of_two() {
                    log("warning", &format!("a TLS handshake failed ({failures} so far): {error}"));
                }
            }
        }
    }

    async fn answer_probe(self: Arc<Self>, stream: TcpStream) {
        // A watch that fails later leaves the provider ready: it can still say what went unchecked.
        let is_ready = self.cache.has_settled() && !self.is_stopping.load(Ordering::Relaxed);
        answer(stream, |request| std::future::ready(routes::health(&request, is_ready, &self.metrics))).await;
    }
}

/// Runs for ever, with a task in `connections` for each.
async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    connections: &mut JoinSet<()>,
    patience: Duration,
    handle: impl Fn(TcpStream) -> F,
) {
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= MOST_CONNECTIONS {
            connections.join_next().await;
        }
        match listener.accept().await {
            Ok((stream, _)) => {
                // Without it a reply is only slower.
                let _ = stream.set_nodelay(true);
                let connection = timeout(patience, handle(stream));
                connections.spawn(async { connection.await.unwrap_or_default() });
            }
            Err(error) => {
                log("warning", &format!("cannot accept a connection: {error}"));
                sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            }
        }
    }
}

async fn answer<F: Future<Output = Reply>>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    route: impl Fn(Request<Incoming>) -> F,
) {
    let service = service_fn(|request| {
        let reply = route(request);
        async { Ok::<_, Infallible>(reply.await) }
    });
    // Gatekeeper makes a new client for each request and never closes it, so a kept connection would only leak.
    // An error here is the client's, and has had its reply if there can be one.
    let _ = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service).await;
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
