//! A cache that has fallen behind a real API server, because its connections have gone silent.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{fs, thread};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use waitknot_e2e::releases::release;
use waitknot_e2e::{Cluster, Server, free_port, has_programs, isolated, wait_until};

use super::fixture::{Provider, creation, is_allowed_with, is_clean, is_denied, start_cluster};

/// Which connections lose what the API server sends, and stay open.
#[derive(Default)]
struct Silence {
    watches: AtomicBool,
    all: AtomicBool,
}

#[test]
fn a_cache_behind_a_silent_connection_never_denies_a_repaired_cluster() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["curl", "flux"]) {
        return Ok(());
    }
    isolated(|| {
        let cluster = start_cluster()?;
        cluster.install_flux_crds()?;
        let store =
            |name: &str, waits_for: &[&str]| cluster.apply(&release(name, waits_for).to_string());
        store("database", &["web"])?;
        let silence = Arc::new(Silence::default());
        let (provider, _proxy) = start_behind_relay(&cluster, &silence)?;
        let closing = release("web", &["database"]);
        let never_denies_until = |what, is_expected: &dyn Fn(&Value) -> bool| {
            provider.judge_until(what, &closing, |verdict| {
                assert_eq!(verdict["allowed"], true, "before {what}: {verdict}");
                is_expected(verdict)
            })
        };
        provider.judge_until("the loop is denied", &closing, is_denied)?;
        // This provider has no --client-ca.
        assert!(!provider.judge(&creation(&closing))?.to_string().contains("database"));

        silence.watches.store(true, SeqCst);
        store("database", &[])?;
        never_denies_until("the repair is read", &is_clean)?;
        store("database", &["web"])?;
        provider.judge_until("a loop that is back is denied", &closing, is_denied)?;

        let mut items: Vec<_> =
            (0..10).map(|number| release(&format!("other-{number}"), &[])).collect();
        items.push(release("database", &[]));
        cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())?;
        never_denies_until("a repair among many changes is read", &is_clean)?;
        cluster.kubectl(&["delete", "helmrelease", "database", "--namespace=apps"])?;
        never_denies_until("the delete is read", &|verdict| {
            is_allowed_with(verdict, "missing-dependency")
        })?;

        silence.all.store(true, SeqCst);
        never_denies_until("it says what it could not confirm", &|verdict| {
            let is_unconfirmed = is_allowed_with(verdict, "did not confirm")
                && is_allowed_with(verdict, "wait-cycle");
            is_unconfirmed || is_allowed_with(verdict, "could not be read")
        })
    })
}

/// `kubectl proxy` takes the TLS off, so that the relay can tell a watch from a list.
fn start_behind_relay(cluster: &Cluster, silence: &Arc<Silence>) -> Result<(Provider, Server)> {
    let port = free_port()?;
    let mut kubectl = cluster.command("kubectl")?;
    kubectl.args(["proxy", &format!("--port={port}")]);
    let mut proxy = Server::start(kubectl, &cluster.folder().join("proxy.log"))?;
    proxy.wait_until_ready(|| TcpStream::connect(("127.0.0.1", port)).is_ok())?;

    let listener = TcpListener::bind("127.0.0.1:0")?;
    let kubeconfig = cluster.folder().join("relay.kubeconfig");
    let content = json!({
        "current-context": "relay",
        "clusters": [{"name": "relay", "cluster": {"server": format!("http://{}", listener.local_addr()?)}}],
        "contexts": [{"name": "relay", "context": {"cluster": "relay"}}],
    });
    fs::write(&kubeconfig, content.to_string())?;
    let silence = silence.clone();
    thread::spawn(move || {
        listener.incoming().flatten().try_for_each(|client| relay(client, port, silence.clone()))
    });

    let provider = Provider::start(cluster.folder(), &kubeconfig, &["--deadline-ms=5000"])?;
    let has_release =
        || Ok(provider.health("/metrics")?.contains(r#"cache_objects{kind="HelmRelease"} 1"#));
    wait_until("the release is cached", has_release).with_context(|| provider.log())?;
    Ok((provider, proxy))
}

fn relay(client: TcpStream, port: u16, silence: Arc<Silence>) -> Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    let (to_client, to_server) = (client.try_clone()?, server.try_clone()?);
    let is_watch = Arc::new(AtomicBool::new(false));
    let asked_to_watch = is_watch.clone();
    thread::spawn(move || {
        copy(client, to_server, |request| {
            asked_to_watch.store(String::from_utf8_lossy(request).contains("watch=true"), SeqCst);
            true
        });
    });
    thread::spawn(move || {
        let is_silent =
            || silence.all.load(SeqCst) || (silence.watches.load(SeqCst) && is_watch.load(SeqCst));
        copy(server, to_client, |_| !is_silent());
    });
    Ok(())
}

fn copy(mut from: TcpStream, mut to: TcpStream, passes: impl Fn(&[u8]) -> bool) {
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if passes(&buffer[..length]) && to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
