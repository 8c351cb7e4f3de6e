//! etcd and a real kube-apiserver. No controller runs, so objects are stored and admitted but never acted on.

use std::fs;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Certificate, Server, free_port, program, run, run_with_input};

const ADMIN: &str = "admin";

/// How a [`Cluster`] differs from the plain one.
#[derive(Default)]
pub struct ClusterOptions<'a> {
    /// Users beside `admin`, who have no rights until a test binds a role to them.
    pub users: &'a [&'a str],
    /// More flags for kube-apiserver.
    pub flags: &'a [&'a str],
}

/// A control plane on loopback, stopped and erased when dropped. Start it inside [`isolated`](crate::isolated).
pub struct Cluster {
    api_server: Server,
    _etcd: Server,
    url: String,
    folder: TempDir,
}

impl Cluster {
    /// What [`start`](Self::start) runs, for [`has_programs`](crate::has_programs).
    pub const PROGRAMS: &[&str] = &["etcd", "kube-apiserver", "kubectl"];

    /// Starts an empty cluster with RBAC, and waits until it is ready.
    pub fn start(options: ClusterOptions) -> Result<Self> {
        Self::start_with_tokens(options, &[])
    }

    /// Like [`start`](Self::start), with more tokens for `admin`.
    pub fn start_with_tokens(options: ClusterOptions, tokens: &[&str]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let (etcd, etcd_url) = start_etcd(folder.path())?;
        let port = free_port()?;
        let url = format!("https://127.0.0.1:{port}");
        write_credentials(folder.path(), &url, options.users, tokens)?;

        let mut command = program("kube-apiserver")?;
        command
            .current_dir(&folder)
            .args([format!("--etcd-servers={etcd_url}"), format!("--secure-port={port}")]);
        command.args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.0.1.0/24",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.crt",
            "--service-account-signing-key-file=accounts.key",
            // CNI charts need it.
            "--allow-privileged",
            // A webhook with no endpoints then fails with the same words as on a real cluster.
            "--enable-aggregator-routing",
        ]);
        command.args(options.flags);
        let api_server = Server::start(command, &folder.path().join("kube-apiserver.log"))?;
        let mut cluster = Self { api_server, _etcd: etcd, url, folder };
        cluster.wait_until_ready()?;
        Ok(cluster)
    }

    /// Stops the API server. What it stored stays.
    pub fn stop(&mut self) {
        self.api_server.stop();
    }

    /// Starts the API server again at the same address, stopping it first if it runs.
    pub fn restart(&mut self) -> Result<()> {
        self.api_server.restart()?;
        self.wait_until_ready()
    }

    /// The API server's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A folder that lasts as long as the cluster.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The kubeconfig of `admin`, or of one of [`ClusterOptions::users`].
    pub fn kubeconfig(&self, user: &str) -> PathBuf {
        kubeconfig_path(self.folder(), user)
    }

    /// A command for a program such as kubectl or helm, as `admin`.
    pub fn command(&self, name: &str) -> Result<Command> {
        self.command_as(ADMIN, name)
    }

    /// A command for a program as this user, which keeps its caches and settings in the cluster's folder.
    pub fn command_as(&self, user: &str, name: &str) -> Result<Command> {
        ensure!(self.kubeconfig(user).is_file(), "the cluster was started without the user {user}");
        let mut command = program(name)?;
        command.env("KUBECONFIG", self.kubeconfig(user));
        for variable in ["KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(variable, self.folder().join(variable.to_lowercase()));
        }
        Ok(command)
    }

    /// Runs kubectl as `admin`, and returns what it prints.
    pub fn kubectl(&self, arguments: &[&str]) -> Result<String> {
        run(self.command("kubectl")?.args(arguments))
    }

    /// Runs helm as `admin`, and returns what it prints.
    pub fn helm(&self, arguments: &[&str]) -> Result<String> {
        run(self.command("helm")?.args(arguments))
    }

    /// Applies YAML or JSON as `admin`. A denial's message is in the error.
    pub fn apply(&self, manifests: &str) -> Result<String> {
        run_with_input(
            self.command("kubectl")?.args(["apply", "--server-side", "--filename=-"]),
            manifests,
        )
    }

    /// Installs Flux's CRDs, and nothing else of Flux. Needs the `flux` program.
    pub fn install_flux_crds(&self) -> Result<()> {
        let manifests = run(self.command("flux")?.args(["install", "--export"]))?;
        let mut items: Vec<Value> = serde_saphyr::from_multiple(&manifests)?;
        items.retain(|object| object["kind"] == "CustomResourceDefinition");
        self.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())?;
        self.wait_for_crds()
    }

    /// Waits until every CRD is served. kubectl fails on one that has no conditions yet.
    pub fn wait_for_crds(&self) -> Result<()> {
        let wait = ["wait", "--for=condition=Established", "--timeout=20s", "crd", "--all"];
        crate::wait_until("every CRD is established", || Ok(self.kubectl(&wait).is_ok()))
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        // The default namespace appears a moment after the server calls itself ready.
        let mut probes = [self.command("kubectl")?, self.command("kubectl")?];
        probes[0].args(["get", "--raw=/readyz"]);
        probes[1].args(["get", "--raw=/api/v1/namespaces/default"]);
        self.api_server.wait_until_ready(|| probes.iter_mut().all(|probe| run(probe).is_ok()))
    }
}

fn start_etcd(folder: &Path) -> Result<(Server, String)> {
    let port = free_port()?;
    let url = format!("http://127.0.0.1:{port}");
    let mut command = program("etcd")?;
    command.current_dir(folder).args(["--data-dir=etcd", "--listen-peer-urls=http://127.0.0.1:0"]);
    command.args([format!("--listen-client-urls={url}"), format!("--advertise-client-urls={url}")]);
    let mut etcd = Server::start(command, &folder.join("etcd.log"))?;
    etcd.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())?;
    Ok((etcd, url))
}

fn write_credentials(
    folder: &Path,
    url: &str,
    users: &[&str],
    admin_tokens: &[&str],
) -> Result<()> {
    // kwctl asks for this name when the address is an IP, and pods call this address.
    let certificate = Certificate::self_signed(&["kubernetes.default.svc", "10.96.0.1"])?;
    certificate.write(folder, "server")?;
    Certificate::self_signed(&[])?.write(folder, "accounts")?;

    let mut tokens: String =
        admin_tokens.iter().map(|token| format!("{token},{ADMIN},0,system:masters\n")).collect();
    for (index, &user) in [ADMIN].iter().chain(users).enumerate() {
        // The folder's name is random, so a token opens no other test's cluster.
        let token = format!("{index}{}", folder.file_name().unwrap_or_default().display());
        let group = if user == ADMIN { "system:masters" } else { "tests" };
        tokens += &format!("{token},{user},{index},{group}\n");
        let cluster = json!({"server": url, "certificate-authority-data": certificate.ca_bundle()});
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
        });
        fs::write(kubeconfig_path(folder, user), kubeconfig.to_string())?;
    }
    Ok(fs::write(folder.join("tokens.csv"), tokens)?)
}

fn kubeconfig_path(folder: &Path, user: &str) -> PathBuf {
    // KUBECONFIG is split at colons, which service accounts' names have.
    folder.join(format!("{}.kubeconfig", user.replace(':', "-")))
}
