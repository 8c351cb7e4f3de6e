//! Accepts connections. When there are too many, the one that has been idle longest is closed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::{Metrics, log};

/// A new connection has this long to send its request before it can be closed for another.
const GRACE: Duration = Duration::from_millis(100);
const PAUSE_WHILE_FULL: Duration = Duration::from_millis(5);
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// The open connections of one listener, oldest first.
pub struct Connections {
    open: VecDeque<Connection>,
    most: usize,
    lifetime: Duration,
}

struct Connection {
    task: JoinHandle<()>,
    accepted: Instant,
    progress: Progress,
}

/// Whether a connection has sent a whole request. Until then it counts as idle.
#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicBool>);

impl Progress {
    pub fn set_received(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_idle(&self) -> bool {
        !self.0.load(Ordering::Relaxed)
    }
}

impl Connections {
    pub fn new(most: usize, lifetime: Duration) -> Self {
        Self { open: VecDeque::new(), most, lifetime }
    }

    /// Runs for ever, with a task for each connection.
    pub async fn accept<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        listener: TcpListener,
        metrics: &Metrics,
        handle: impl Fn(TcpStream, Progress) -> F,
    ) {
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                // Most likely the process is out of file descriptors.
                Err(error) => {
                    if !self.close_oldest_idle(metrics).await {
                        log("warning", &format!("cannot accept a connection: {error}"));
                        sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                    }
                    continue;
                }
            };
            while self.is_full() && !self.close_oldest_idle(metrics).await {
                sleep(PAUSE_WHILE_FULL).await;
            }
            // Without it a reply is only slower.
            let _ = stream.set_nodelay(true);
            let progress = Progress::default();
            let answered = timeout(self.lifetime, handle(stream, progress.clone()));
            let task = tokio::spawn(async { answered.await.unwrap_or_default() });
            self.open.push_back(Connection { task, accepted: Instant::now(), progress });
        }
    }

    /// Waits until every connection has ended.
    pub async fn finish(self) {
        for connection in self.open {
            // A task that panicked has ended too.
            let _ = connection.task.await;
        }
    }

    fn is_full(&mut self) -> bool {
        self.open.retain(|connection| !connection.task.is_finished());
        self.open.len() >= self.most
    }

    async fn close_oldest_idle(&mut self, metrics: &Metrics) -> bool {
        let may_close =
            |open: &Connection| open.progress.is_idle() && open.accepted.elapsed() > GRACE;
        let oldest = self.open.iter().position(may_close);
        let Some(connection) = oldest.and_then(|index| self.open.remove(index)) else {
            return false;
        };
        connection.task.abort();
        if connection.task.await.is_err() {
            metrics.count_refusal("idle");
        }
        true
    }
}
