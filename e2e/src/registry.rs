//! A real OCI registry on loopback, without TLS.

use std::fs;
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use crate::{Server, free_port, program, repository, run};

/// Stopped and erased when dropped. Start it inside [`isolated`](crate::isolated).
pub struct Registry {
    _server: Server,
    host: String,
    folder: TempDir,
}

impl Registry {
    /// What [`start`](Self::start) and [`make_push`](Self::make_push) run.
    pub const PROGRAMS: &[&str] = &["docker-registry", "make", "oras", "helm"];

    /// Starts an empty registry.
    pub fn start() -> Result<Self> {
        Self::start_for(None)
    }

    /// Like [`start`](Self::start), for the account `reader` with the password `planted-password` alone.
    pub fn start_with_account() -> Result<Self> {
        Self::start_for(Some(
            "reader:$2b$04$abcdefghijklmnopqrstuuaalozgO24BBozvnT9Bl74og5BKuD1Fe\n",
        ))
    }

    fn start_for(accounts: Option<&str>) -> Result<Self> {
        let (folder, port) = (tempfile::tempdir()?, free_port()?);
        let host = format!("127.0.0.1:{port}");
        let storage = json!({"filesystem": {"rootdirectory": folder.path().join("storage")}});
        let mut configuration =
            json!({"version": "0.1", "storage": storage, "http": {"addr": host}});
        if let Some(accounts) = accounts {
            fs::write(folder.path().join("accounts"), accounts)?;
            configuration["auth"] = json!({"htpasswd": {"realm": "test", "path": "accounts"}});
        }
        fs::write(folder.path().join("config.yml"), format!("{configuration:#}"))?;
        fs::write(
            folder.path().join("sources.yaml"),
            json!({"insecure_sources": [host]}).to_string(),
        )?;

        let mut command = program("docker-registry")?;
        // It takes every REGISTRY_* variable for a setting.
        command.env_clear().current_dir(&folder).args(["serve", "config.yml"]);
        let mut server = Server::start(command, &folder.path().join("registry.log"))?;
        server.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())?;
        Ok(Self { _server: server, host, folder })
    }

    /// Its host and port.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The `--sources-path` with which Kubewarden's programs speak plain HTTP to it.
    pub fn sources(&self) -> PathBuf {
        self.folder.path().join("sources.yaml")
    }

    /// A command for a client such as oras or helm, which sees none of the developer's logins.
    pub fn client(&self, name: &str) -> Result<Command> {
        let mut command = program(name)?;
        for variable in ["DOCKER_CONFIG", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(variable, self.folder.path().join("client"));
        }
        Ok(command)
    }

    /// Runs `make push` on what is built already, and returns what it prints.
    pub fn make_push(&self) -> Result<String> {
        let mut make = self.client("make")?;
        make.current_dir(repository()).args([
            "--silent",
            "--no-print-directory",
            "--assume-old=shipped",
            "push",
        ]);
        // The release profile would compile wasmtime a second time.
        make.arg("SHIPPED=quick");
        run(make.args([&format!("REGISTRY={}", self.host), "PLAIN_HTTP=1"]))
    }
}
