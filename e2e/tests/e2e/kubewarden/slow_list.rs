//! A list that outlasts the webhook's timeout, with the timeouts that the chart renders.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{fs, thread};

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::chart::account;
use waitknot_e2e::releases::{payload, release};
use waitknot_e2e::{Cluster, Registry, Server, free_port, has_programs, isolated, wait_until};

use super::policy_server::{cluster_with_rbac, try_creating};
use super::server::PolicyServer;

const LIST: &str = "GET /apis/helm.toolkit.fluxcd.io/v2/helmreleases";

#[test]
fn a_first_list_that_outlasts_the_webhooks_timeout_ends_in_an_allowed_request() -> Result<()> {
    if ![&["policy-server", "flux", "curl"], Cluster::PROGRAMS, Registry::PROGRAMS]
        .into_iter()
        .all(has_programs)
    {
        return Ok(());
    }
    isolated(|| {
        let (cluster, registry) = (cluster_with_rbac()?, Registry::start()?);
        registry.make_push()?;
        let proxy = Proxy::start(&cluster)?;
        let mut command = cluster.command("policy-server")?;
        // A worker waits for each held list.
        command.env("KUBECONFIG", &proxy.kubeconfig).arg("--workers=4");
        let server = PolicyServer::start(command, &registry, &[])?;
        server.register(&cluster, "enforce")?;
        wait_until("the API server calls the policies", || {
            try_creating(&cluster, &budget())?;
            Ok(proxy.traffic.has_any.load(SeqCst))
        })?;

        let held = || proxy.traffic.held.load(SeqCst);
        let review =
            json!({"request": payload(&release("healthy", &[]), None, &Value::Null)["request"]})
                .to_string();
        let (created, late_reply) = thread::scope(|scope| -> Result<_> {
            // This caller has no timeout, and so hears what Kubewarden says once the list has come.
            let patient = scope.spawn(|| server.post("validate/waitknot-flux-enforce", &review));
            let created = wait_until("the first list is held", || Ok(held() == 1))
                .and_then(|()| cluster.apply(&release("slow", &["slow"]).to_string()));
            proxy.traffic.is_released.store(true, SeqCst);
            Ok((created, patient.join().expect("curl does not panic")?))
        })?;
        assert!(created?.contains("slow serverside-applied"));
        assert_eq!(held(), 2, "the API server's request waited for a list too");
        // Were the evaluation cut off with the webhook, a list that came a moment sooner would have ended in a denial.
        assert_eq!(
            (&late_reply["allowed"], &late_reply["status"]),
            (&json!(true), &Value::Null),
            "{late_reply}"
        );

        let looping = release("again", &["again"]);
        wait_until("it denies", || {
            Ok(try_creating(&cluster, &looping)?.contains("denied the request: error[wait-cycle]"))
        })
    })
}

/// A request for which the policy reads the cluster, but no HelmRelease.
fn budget() -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web", "namespace": "apps"},
        "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}},
    })
}

/// The API server as the policy server's account sees it, but that lists of HelmReleases wait until they are released.
struct Proxy {
    kubeconfig: PathBuf,
    traffic: Arc<Traffic>,
    _kubectl: Server,
}

#[derive(Default)]
struct Traffic {
    has_any: AtomicBool,
    held: AtomicUsize,
    is_released: AtomicBool,
}

impl Proxy {
    fn start(cluster: &Cluster) -> Result<Self> {
        // kubectl adds TLS and the login, so that requests pass this proxy in the clear.
        let (mut command, port) =
            (cluster.command_as(account("kubewarden"), "kubectl")?, free_port()?);
        command.args(["proxy", "--address=127.0.0.1", &format!("--port={port}")]);
        let mut kubectl = Server::start(command, &cluster.folder().join("proxy.log"))?;
        kubectl.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())?;

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let kubeconfig = cluster.folder().join("proxy.kubeconfig");
        let contents = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "proxy",
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}", listener.local_addr()?)}}],
            "users": [{"name": "proxy", "user": {}}],
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
        });
        fs::write(&kubeconfig, contents.to_string())?;

        let traffic = Arc::new(Traffic::default());
        let shared = traffic.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let traffic = shared.clone();
                thread::spawn(move || traffic.forward(client, port));
            }
        });
        Ok(Self { kubeconfig, traffic, _kubectl: kubectl })
    }
}

impl Traffic {
    fn forward(&self, mut client: TcpStream, port: u16) -> Result<()> {
        let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        let (mut replies, mut caller) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || {
            io::copy(&mut replies, &mut caller).and_then(|_| caller.shutdown(Shutdown::Both))
        });
        let mut buffer = [0; 16 << 10];
        while let length @ 1.. = client.read(&mut buffer)? {
            self.has_any.store(true, SeqCst);
            if buffer[..length].starts_with(LIST.as_bytes()) && !self.is_released.load(SeqCst) {
                self.held.fetch_add(1, SeqCst);
                wait_until("the lists are released", || Ok(self.is_released.load(SeqCst)))?;
            }
            server.write_all(&buffer[..length])?;
        }
        Ok(server.shutdown(Shutdown::Both)?)
    }
}
