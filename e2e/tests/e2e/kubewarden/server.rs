//! A real policy-server behind a real API server, set up from the chart as Kubewarden's controller would do it.

use std::fs;
use std::net::{Ipv4Addr, TcpStream};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use waitknot_e2e::chart::{of_kind, render};
use waitknot_e2e::{Certificate, Cluster, Registry, Server, free_port, program, run_with_input};

/// The account that the chart grants its RBAC to.
pub const ACCOUNT: &str = "system:serviceaccount:kubewarden:policy-server";

/// Stops when dropped, and leaves its webhooks registered.
pub struct PolicyServer<'a> {
    cluster: &'a Cluster,
    process: Server,
    port: u16,
    ca_bundle: String,
    policies: Vec<Value>,
}

impl<'a> PolicyServer<'a> {
    /// Serves the chart's policies of both modes, with the module that it pulls from the registry.
    pub fn start(cluster: &'a Cluster, registry: &Registry) -> Result<Self> {
        let mut policies = Vec::new();
        for mode in ["mode=monitor", "mode=enforce"] {
            let objects = render("kubewarden", &[mode, &format!("registry={}", registry.host())])?;
            policies.extend(of_kind(&objects, "ClusterAdmissionPolicy").into_iter().cloned());
        }
        let configuration: Map<_, _> = policies.iter().map(|policy| (name(policy).into(), entry(policy))).collect();

        let (folder, certificate, port) = (cluster.folder(), Certificate::self_signed(&[])?, free_port()?);
        certificate.write(folder, "policy-server")?;
        fs::write(folder.join("policies.yml"), Value::from(configuration).to_string())?;
        // With this, the server does not fetch Sigstore's trust root.
        fs::write(folder.join("offline.json"), "{}")?;
        let mut command = cluster.command_as(ACCOUNT, "policy-server")?;
        command.current_dir(folder).args(["--addr=127.0.0.1", &format!("--port={port}"), "--log-no-color"]);
        command.args(["--cert-file=policy-server.crt", "--key-file=policy-server.key", "--policies=policies.yml"]);
        command.args([&format!("--readiness-probe-port={}", free_port()?), "--sigstore-trust-config=offline.json"]);
        command.arg("--sources-path").arg(registry.sources());
        let process = Server::start(command, &folder.join("policy-server.log"))?;
        let mut server = Self { cluster, process, port, ca_bundle: certificate.ca_bundle(), policies };
        server.wait_until_ready()?;
        Ok(server)
    }

    /// Starts it again, with empty caches.
    pub fn restart(&mut self) -> Result<()> {
        self.process.restart()?;
        self.wait_until_ready()
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        self.process.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_ok())
    }

    /// Has the API server call the policies of this mode, and no others.
    pub fn register(&self, mode: &str) -> Result<()> {
        let webhooks = self.policies.iter().filter(|policy| name(policy).ends_with(mode)).map(|policy| {
            let url = format!("https://127.0.0.1:{}/validate/{}", self.port, name(policy));
            let mut webhook = pick(policy, &["rules", "failurePolicy", "timeoutSeconds"]);
            webhook.extend(pick(policy, &["objectSelector", "namespaceSelector", "matchConditions"]));
            let mut webhook = Value::from(webhook);
            webhook["name"] = format!("{}.kubewarden.admission", name(policy)).into();
            webhook["clientConfig"] = json!({"url": url, "caBundle": self.ca_bundle});
            (webhook["sideEffects"], webhook["admissionReviewVersions"]) = (json!("None"), json!(["v1"]));
            webhook
        });
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "waitknot"}, "webhooks": webhooks.collect::<Vec<_>>(),
        });
        self.cluster.apply(&configuration.to_string()).map(drop)
    }

    /// Sends a stored object as the audit scanner does, which names the Kind as the resource, and no user.
    pub fn audit(&self, policy: &str, object: &Value) -> Result<Value> {
        let (group, version) = object["apiVersion"].as_str().and_then(|text| text.split_once('/')).context("group")?;
        let (kind, metadata) = (&object["kind"], &object["metadata"]);
        let request = json!({
            "uid": metadata["uid"], "name": metadata["name"], "namespace": metadata["namespace"],
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": kind},
            "operation": "CREATE", "userInfo": {}, "object": object, "oldObject": null,
        });
        let mut curl = program("curl")?;
        curl.current_dir(self.cluster.folder()).args(["--silent", "--show-error", "--fail", "--noproxy", "*"]);
        curl.args(["--cacert", "policy-server.crt", "--header", "Content-Type: application/json", "--data", "@-"]);
        curl.arg(format!("https://127.0.0.1:{}/audit/{policy}", self.port));
        let reply = run_with_input(&mut curl, &json!({"request": request}).to_string())?;
        Ok(serde_json::from_str::<Value>(&reply)?["response"].take())
    }
}

fn name(policy: &Value) -> &str {
    policy["metadata"]["name"].as_str().unwrap_or_default()
}

fn pick(policy: &Value, fields: &[&str]) -> Map<String, Value> {
    fields.iter().filter_map(|&field| Some((field.to_owned(), policy["spec"].get(field)?.clone()))).collect()
}

/// A policy as the controller writes it into policy-server's configuration.
fn entry(policy: &Value) -> Value {
    let mut entry = Value::from(pick(policy, &["module", "settings", "contextAwareResources", "timeoutEvalSeconds"]));
    entry["policyMode"] = policy["spec"]["mode"].clone();
    // The controller grants all. These are the ones that the metadata declares.
    entry["hostCapabilities"] = json!(["kubernetes/can_i", "kubernetes/get_resource", "kubernetes/list_resources_all"]);
    entry
}
