//! The two listeners, and an orderly end.

use std::convert::Infallible;
use std::io;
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
use tokio::net::TcpStream;
use tokio::time::sleep;

use super::body::Budget;
use super::connections::{Connections, Progress};
use super::routes::{self, Reply, Validator};
use super::{Cache, Judge, Listeners, Metrics, Tls, log};

/// Together, and with those to the API server, they stay under the usual limit of 1,024 open files.
const MOST_CONNECTIONS: usize = 512;
const MOST_PROBES: usize = 128;
/// What a connection may buffer, and so the limit on a request's headers.
const BUFFER_BYTES: usize = 32 << 10;
/// What a connection may take beyond the deadline, so that a client that stalls gives up its place.
const CONNECTION_SLACK: Duration = Duration::from_secs(5);
/// A Service goes on sending connections to a pod for a moment after the pod is told to stop.
const LINGER: Duration = Duration::from_secs(2);

struct Server {
    validator: Validator,
    tls: Tls,
    cache: Arc<Cache>,
    metrics: Arc<Metrics>,
    is_stopping: AtomicBool,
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
    let validator = Validator {
        judge: Arc::new(judge),
        budget: Budget::default(),
        deadline,
        metrics: metrics.clone(),
    };
    let server = Arc::new(Server { validator, tls, cache, metrics, is_stopping: false.into() });
    let stop = stop_signal().context("cannot handle signals")?;
    let (provider, health) = (listeners.provider.local_addr()?, listeners.health.local_addr()?);
    log(
        "info",
        &format!(
            "answering at https://{provider}/validate, with health and metrics at http://{health}"
        ),
    );

    let stopped = async {
        stop.await;
        log("info", "stopping");
        server.is_stopping.store(true, Ordering::Relaxed);
        sleep(LINGER).await;
    };
    let mut reviews = Connections::new(MOST_CONNECTIONS, deadline + CONNECTION_SLACK);
    let mut probes = Connections::new(MOST_PROBES, CONNECTION_SLACK);
    let review = |stream, progress| server.clone().answer_gatekeeper(stream, progress);
    let probe = |stream, _| server.clone().answer_probe(stream);
    tokio::select! {
        () = stopped => {}
        () = server.tls.keep_current() => {}
        () = reviews.accept(listeners.provider, &server.metrics, review) => {}
        () = probes.accept(listeners.health, &server.metrics, probe) => {}
    }
    reviews.finish().await;
    Ok(())
}

impl Server {
    async fn answer_gatekeeper(self: Arc<Self>, stream: TcpStream, progress: Progress) {
        match self.tls.acceptor().accept(stream).await {
            Ok(stream) => {
                answer(stream, |request| self.validator.validate(request, &progress)).await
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
        answer(stream, |request| {
            std::future::ready(routes::health(&request, is_ready, &self.metrics))
        })
        .await;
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
    let _ = http1::Builder::new()
        .keep_alive(false)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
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
