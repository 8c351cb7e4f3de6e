//! Kubewarden's policy-server, watching a real API server. Both listen on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use waitknot_e2e::chart::{account, render};
use waitknot_e2e::releases::fleet;
use waitknot_e2e::{Cluster, ClusterOptions, Server, free_port};
use waitknot_host::metadata::Metadata;

use crate::hosts::{Host, Run, module_path};
use crate::requests::{Baseline, Case, bystanders};

/// Storing the workloads of more releases takes many minutes, and no release's decision reads them.
const MOST_WITH_WORKLOADS: usize = 1_000;
const OBJECTS_OF_A_RELEASE: usize = 11;
const WRITERS: usize = 8;

pub struct RealServer {
    serving: Option<(Server, Connection)>,
    cluster: Cluster,
    size: usize,
}

impl RealServer {
    pub fn new() -> Result<Self> {
        let cluster = Cluster::start(ClusterOptions {
            users: &[account("kubewarden")],
            ..Default::default()
        })?;
        cluster.install_flux_crds()?;
        // Without the subresource, a release is stored with its status.
        let patch = r#"--patch=[{"op":"remove","path":"/spec/versions/0/subresources"}]"#;
        cluster.kubectl(&[
            "patch",
            "crd",
            "helmreleases.helm.toolkit.fluxcd.io",
            "--type=json",
            patch,
        ])?;
        cluster.kubectl(&["create", "namespace", "team-0"])?;
        let mut objects = render("kubewarden", &[])?;
        objects.retain(|object| object["apiVersion"] == "rbac.authorization.k8s.io/v1");
        objects.extend(bystanders());
        cluster
            .apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())?;
        Ok(Self { serving: None, cluster, size: 0 })
    }

    pub fn can_hold(size: usize, case: &Case) -> bool {
        size <= MOST_WITH_WORKLOADS || case.request["kind"]["kind"] == "HelmRelease"
    }

    pub fn grow(&mut self, size: usize) -> Result<()> {
        self.serving = None;
        let mut objects: Vec<Value> = (fleet(size)
            .enumerate()
            .skip(self.size * OBJECTS_OF_A_RELEASE))
        .filter(|(at, object)| {
            at / OBJECTS_OF_A_RELEASE < MOST_WITH_WORKLOADS || object["kind"] == "HelmRelease"
        })
        .map(|(_, object)| object)
        .collect();
        // The cluster has few addresses to give.
        for service in objects.iter_mut().filter(|object| object["kind"] == "Service") {
            service["spec"]["clusterIP"] = "None".into();
        }
        let mut namespaces: Vec<Value> = objects
            .iter()
            .map(|object| json!({"metadata": {"name": object["metadata"]["namespace"]}}))
            .collect();
        namespaces.dedup();

        // kubectl itself sends few requests a second.
        let (mut proxy, port) = (self.cluster.command("kubectl")?, free_port()?);
        proxy.args(["proxy", "--address=127.0.0.1", &format!("--port={port}")]);
        let (_proxy, mut connection) = self.start(proxy, port)?;
        for namespace in
            namespaces.iter().filter(|namespace| namespace["metadata"]["name"] != "team-0")
        {
            connection.post("/api/v1/namespaces", &namespace.to_string())?;
        }
        thread::scope(|scope| {
            let shares = objects.chunks(objects.len().div_ceil(WRITERS).max(1));
            let writers: Vec<_> =
                shares.map(|share| scope.spawn(move || create(share, port))).collect();
            writers
                .into_iter()
                .try_for_each(|writer| writer.join().ok().context("a writer panicked")?)
        })?;
        self.size = size;
        Ok(())
    }

    /// Starts policy-server, with a policy for each case and each of its baselines.
    pub fn serve(&mut self, cases: &[&Case]) -> Result<()> {
        let metadata =
            Metadata::from_module(&fs::read(module_path("admission")?)?)?.context("no metadata")?;
        let mut policies = Map::new();
        for case in cases {
            for baseline in [None].into_iter().chain(case.baselines.iter().copied().map(Some)) {
                let (module, settings) = case.module(baseline);
                let file = self.cluster.folder().join(format!("{module}.wasm"));
                if !file.exists() {
                    fs::write(&file, metadata.clone().embed(&fs::read(module_path(module)?)?)?)?;
                }
                let policy = json!({
                    "module": format!("file://{}", file.display()), "settings": settings, "timeoutEvalSeconds": 60,
                    "contextAwareResources": case.policy["contextAwareResources"], "hostCapabilities": ["*"],
                });
                policies.insert(policy_name(case, baseline), policy);
            }
        }
        fs::write(self.cluster.folder().join("policies.yml"), Value::from(policies).to_string())?;
        // With this, the server does not fetch Sigstore's trust root.
        fs::write(self.cluster.folder().join("offline.json"), "{}")?;
        let (mut command, port) =
            (self.cluster.command_as(account("kubewarden"), "policy-server")?, free_port()?);
        command
            .current_dir(self.cluster.folder())
            .args(["--addr=127.0.0.1", &format!("--port={port}")]);
        command.args([
            &format!("--readiness-probe-port={}", free_port()?),
            "--sigstore-trust-config=offline.json",
        ]);
        command.args(["--policies=policies.yml", "--log-level=warn"]);
        self.serving = Some(self.start(command, port)?);
        Ok(())
    }

    fn start(&self, command: Command, port: u16) -> Result<(Server, Connection)> {
        let mut server = Server::start(command, &self.cluster.folder().join("bench.log"))?;
        server.wait_until_ready(|| Connection::to(port).is_ok())?;
        Ok((server, Connection::to(port)?))
    }
}

impl Host for RealServer {
    fn prepare(&self, case: &Case, baseline: Option<Baseline>) -> Run {
        let target = format!("/validate/{}", policy_name(case, baseline));
        Run { baseline, target, body: json!({"request": case.request}).to_string() }
    }

    fn ask(&mut self, run: &Run) -> Result<String> {
        let (_, connection) = self.serving.as_mut().context("not serving")?;
        let reply: Value = serde_json::from_slice(&connection.post(&run.target, &run.body)?)?;
        let response = &reply["response"];
        Ok(response["status"]["message"]
            .as_str()
            .or(response["warnings"][0].as_str())
            .unwrap_or_default()
            .into())
    }
}

fn policy_name(case: &Case, baseline: Option<Baseline>) -> String {
    format!("{}{baseline:?}", case.name).replace(|c: char| !c.is_ascii_alphanumeric(), "")
}

fn create(objects: &[Value], port: u16) -> Result<()> {
    let mut connection = Connection::to(port)?;
    for object in objects {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_lowercase();
        let (version, namespace) =
            (text(&object["apiVersion"]), text(&object["metadata"]["namespace"]));
        let root = if version == "v1" { "api" } else { "apis" };
        let path = format!("/{root}/{version}/namespaces/{namespace}/{}s", text(&object["kind"]));
        connection.post(&path, &object.to_string())?;
    }
    Ok(())
}

/// One HTTP connection that stays open, so that no handshake is timed.
struct Connection(BufReader<TcpStream>);

impl Connection {
    fn to(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    fn post(&mut self, path: &str, body: &str) -> Result<Vec<u8>> {
        let head = format!(
            "Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        self.0
            .get_mut()
            .write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())?;
        let (status, mut length, mut reply) = (self.line()?, None, Vec::new());
        while let Some((name, value)) = self.line()?.split_once(": ") {
            length = length
                .or(value.parse().ok().filter(|_| name.eq_ignore_ascii_case("content-length")));
        }
        match length {
            Some(length) => drop(self.0.by_ref().take(length).read_to_end(&mut reply)?),
            None => loop {
                let length = u64::from_str_radix(&self.line()?, 16)?;
                self.0.by_ref().take(length).read_to_end(&mut reply)?;
                self.line()?;
                if length == 0 {
                    break;
                }
            },
        }
        ensure!(
            status.starts_with("HTTP/1.1 20"),
            "{path}: {status}: {}",
            String::from_utf8_lossy(&reply)
        );
        Ok(reply)
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        Ok(line.trim_end().to_owned())
    }
}
