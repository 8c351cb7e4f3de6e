//! A small HTTPS server that answers JSON with JSON.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use anyhow::Result;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::Certificate;

/// A server on a loopback port, which stops listening when dropped.
pub struct Webhook {
    address: SocketAddr,
    ca_bundle: String,
    stopping: Arc<AtomicBool>,
    listener: Option<JoinHandle<()>>,
}

impl Webhook {
    /// Its certificate also holds for the Service of this name.
    pub const SERVICE: &str = "webhook.default.svc";

    /// The loopback address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers each request's body with `handler`. Requests are handled concurrently, as Helm sends them.
    pub fn start(handler: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Result<Self> {
        let certificate = Certificate::self_signed(&[Self::SERVICE])?;
        let (config, handler) = (Arc::new(certificate.server_config()?), Arc::new(handler));
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = socket.local_addr()?;
        let stopping = Arc::new(AtomicBool::new(false));
        let stop = stopping.clone();
        let listener = thread::spawn(move || {
            for stream in socket.incoming().flatten().take_while(|_| !stop.load(Ordering::SeqCst)) {
                let (config, handler) = (config.clone(), handler.clone());
                thread::spawn(move || {
                    if let Err(error) = serve(stream, config, &*handler) {
                        eprintln!("webhook: {error:#}");
                    }
                });
            }
        });
        Ok(Self { address, ca_bundle: certificate.ca_bundle(), stopping, listener: Some(listener) })
    }

    /// An admission webhook: `handler` turns a review's `request` into its `response`, whose `uid` is filled in.
    pub fn admission(handler: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Result<Self> {
        Self::start(move |review| {
            let mut response = handler(&review["request"]);
            response["uid"] = review["request"]["uid"].clone();
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
        })
    }

    /// The `clientConfig` of a webhook configuration that calls this server.
    pub fn client_config(&self) -> Value {
        json!({"url": format!("https://{}/", self.address), "caBundle": self.ca_bundle})
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        // A connection wakes the listener, which then sees the flag.
        if let (Ok(_wake), Some(listener)) =
            (TcpStream::connect(self.address), self.listener.take())
        {
            let _ = listener.join();
        }
    }
}

fn serve(
    stream: TcpStream,
    config: Arc<ServerConfig>,
    handler: &dyn Fn(&Value) -> Value,
) -> Result<()> {
    let mut reader = BufReader::new(StreamOwned::new(ServerConnection::new(config)?, stream));
    let mut length = 0;
    for line in reader.by_ref().lines() {
        match line?.to_lowercase().as_str() {
            "" => break,
            header => {
                length = header
                    .strip_prefix("content-length:")
                    .map_or(Ok(length), |n| n.trim().parse())?
            }
        }
    }
    let reply = handler(&serde_json::from_reader(reader.by_ref().take(length))?).to_string();

    let mut stream = reader.into_inner();
    let headers = format!(
        "Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close",
        reply.len()
    );
    write!(stream, "HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{reply}")?;
    stream.conn.send_close_notify();
    Ok(stream.flush()?)
}
