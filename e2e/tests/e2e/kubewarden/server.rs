//! A real policy-server behind a real API server, set up from the chart as Kubewarden's controller would do it.

use std::fs;
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use waitknot_e2e::chart::{of_kind, render};
use waitknot_e2e::{Certificate, Cluster, Registry, Server, free_port, program, run_with_input};

/// Stops when dropped, and leaves its webhooks registered.
pub struct PolicyServer {
    process: Server,
    port: u16,
    ca_bundle: String,
    policies: Vec<Value>,
    folder: TempDir,
}

impl PolicyServer {
    /// Serves the chart's policies of both modes, on the chart's PolicyServer. `command` says how to reach the cluster.
    pub fn start(mut command: Command, registry: &Registry, values: &[&str]) -> Result<Self> {
        let source =
            format!("registry={0},kubewarden.server.insecureSources={{{0}}}", registry.host());
        let mut objects = Vec::new();
        for mode in ["mode=monitor", "mode=enforce"] {
            objects.extend(render("kubewarden", &[&[mode, &source], values].concat())?);
        }
        let policies: Vec<_> =
            of_kind(&objects, "ClusterAdmissionPolicy").into_iter().cloned().collect();
        let configuration: Map<_, _> =
            policies.iter().map(|policy| (name(policy).into(), entry(policy))).collect();

        let spec = &of_kind(&objects, "PolicyServer")[0]["spec"];
        for variable in spec["env"].as_array().context("env")? {
            command.env(
                variable["name"].as_str().context("name")?,
                variable["value"].as_str().context("value")?,
            );
        }
        Ok(Self {
            policies,
            ..Self::serve(command, &configuration.into(), &spec["insecureSources"])?
        })
    }

    /// Serves a module that reads no cluster, as the policy `raw`.
    pub fn start_raw(module: &str, registry: &Registry) -> Result<Self> {
        let mut command = program("policy-server")?;
        command.arg("--ignore-kubernetes-connection-failure");
        Self::serve(
            command,
            &json!({"raw": {"module": module, "timeoutEvalSeconds": 30}}),
            &json!([registry.host()]),
        )
    }

    fn serve(
        mut command: Command,
        configuration: &Value,
        insecure_sources: &Value,
    ) -> Result<Self> {
        let (folder, certificate, port) =
            (tempfile::tempdir()?, Certificate::self_signed(&[])?, free_port()?);
        certificate.write(folder.path(), "tls")?;
        fs::write(folder.path().join("policies.yml"), configuration.to_string())?;
        // With this, the server does not fetch Sigstore's trust root.
        fs::write(folder.path().join("offline.json"), "{}")?;
        command.current_dir(&folder).args([
            "--addr=127.0.0.1",
            &format!("--port={port}"),
            "--log-no-color",
        ]);
        command.args(["--cert-file=tls.crt", "--key-file=tls.key", "--policies=policies.yml"]);
        command.args([
            &format!("--readiness-probe-port={}", free_port()?),
            "--sigstore-trust-config=offline.json",
        ]);
        fs::write(
            folder.path().join("sources.yml"),
            json!({"insecure_sources": insecure_sources}).to_string(),
        )?;
        command.arg("--sources-path=sources.yml");
        let process = Server::start(command, &folder.path().join("log"))?;
        let mut server = Self {
            process,
            port,
            ca_bundle: certificate.ca_bundle(),
            policies: Vec::new(),
            folder,
        };
        server.wait_until_ready()?;
        Ok(server)
    }

    /// Starts it again, with empty caches.
    pub fn restart(&mut self) -> Result<()> {
        self.process.restart()?;
        self.wait_until_ready()
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        self.process
            .wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_ok())
    }

    /// Has the API server call the policies of this mode, and no others.
    pub fn register(&self, cluster: &Cluster, mode: &str) -> Result<()> {
        let webhooks =
            self.policies.iter().filter(|policy| name(policy).ends_with(mode)).map(|policy| {
                let url = format!("https://127.0.0.1:{}/validate/{}", self.port, name(policy));
                let mut webhook = pick(policy, &["rules", "failurePolicy", "timeoutSeconds"]);
                webhook.extend(pick(
                    policy,
                    &["objectSelector", "namespaceSelector", "matchConditions"],
                ));
                let mut webhook = Value::from(webhook);
                webhook["name"] = format!("{}.kubewarden.admission", name(policy)).into();
                webhook["clientConfig"] = json!({"url": url, "caBundle": self.ca_bundle});
                (webhook["sideEffects"], webhook["admissionReviewVersions"]) =
                    (json!("None"), json!(["v1"]));
                webhook
            });
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "waitknot"}, "webhooks": webhooks.collect::<Vec<_>>(),
        });
        cluster.apply(&configuration.to_string()).map(drop)
    }

    /// Sends a stored object as the audit scanner does, which names the Kind as the resource, and no user.
    pub fn audit(&self, policy: &str, object: &Value) -> Result<Value> {
        let (group, version) =
            object["apiVersion"].as_str().and_then(|text| text.split_once('/')).context("group")?;
        let (kind, metadata) = (&object["kind"], &object["metadata"]);
        let request = json!({
            "uid": metadata["uid"], "name": metadata["name"], "namespace": metadata["namespace"],
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": kind},
            "operation": "CREATE", "userInfo": {}, "object": object, "oldObject": null,
        });
        self.post(&format!("audit/{policy}"), &json!({"request": request}).to_string())
    }

    /// The `response` that it gives to this body.
    pub fn post(&self, path: &str, body: &str) -> Result<Value> {
        let mut curl = program("curl")?;
        curl.current_dir(&self.folder).args([
            "--silent",
            "--show-error",
            "--fail",
            "--noproxy",
            "*",
        ]);
        curl.args([
            "--cacert",
            "tls.crt",
            "--header",
            "Content-Type: application/json",
            "--data",
            "@-",
        ]);
        let reply =
            run_with_input(curl.arg(format!("https://127.0.0.1:{}/{path}", self.port)), body)?;
        Ok(serde_json::from_str::<Value>(&reply)?["response"].take())
    }
}

fn name(policy: &Value) -> &str {
    policy["metadata"]["name"].as_str().unwrap_or_default()
}

fn pick(policy: &Value, fields: &[&str]) -> Map<String, Value> {
    fields
        .iter()
        .filter_map(|&field| Some((field.to_owned(), policy["spec"].get(field)?.clone())))
        .collect()
}

/// A policy as the controller writes it into policy-server's configuration.
fn entry(policy: &Value) -> Value {
    let mut entry = Value::from(pick(
        policy,
        &["module", "settings", "contextAwareResources", "timeoutEvalSeconds"],
    ));
    entry["policyMode"] = policy["spec"]["mode"].clone();
    // The controller grants all. These are the ones that the metadata declares.
    entry["hostCapabilities"] = json!([
        "kubernetes/can_i",
        "kubernetes/get_resource",
        "kubernetes/list_resources_all",
        "kubernetes/list_resources_by_namespace"
    ]);
    entry
}
