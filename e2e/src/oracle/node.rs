//! A control plane and one node, as plain processes.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{file, isolation, stand_in, volumes};
use crate::{Cluster, ClusterOptions, Server, Webhook, find_program, program, run, wait_until};

/// The folder that Debian's containerd, runc, CNI plugins, nftables and busybox are unpacked in.
pub(super) const PARTS: &str = "WAITKNOT_NODE_PARTS";
const ADDRESS: &str = "10.0.0.1";

/// Whether the cluster comes with DNS.
#[derive(Clone, Copy, PartialEq)]
pub enum Dns {
    /// CoreDNS runs beside the kubelet.
    Provided,
    /// The test installs it, behind the address 10.96.0.10.
    Absent,
}

/// A cluster that runs pods. Each container runs the stand-in, whatever its image.
pub struct Node {
    /// Its control plane.
    pub cluster: Cluster,
    servers: Vec<Server>,
    _stand_in: Webhook,
}

impl Node {
    /// What [`start`](Self::start) runs, beside what is in `$WAITKNOT_NODE_PARTS`.
    pub const PROGRAMS: &[&str] = &[
        "etcd",
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
        "kubelet",
        "kube-proxy",
        "kubectl",
        "coredns",
        "helm",
        "git",
    ];

    /// `programs` run for real in the containers whose image has their name.
    pub fn start(dns: Dns, programs: &[PathBuf]) -> Result<Self> {
        isolation::ensure_isolated()?;
        symlink(env::var_os(PARTS).with_context(|| format!("{PARTS} is not set"))?, "/run/parts")?;
        let flags = [
            "--bind-address=0.0.0.0",
            &format!("--advertise-address={ADDRESS}"),
            "--endpoint-reconciler-type=lease",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--kubelet-preferred-address-types=InternalIP",
            "--enable-priority-and-fairness=false",
        ];
        let cluster = Cluster::start(ClusterOptions { flags: &flags, ..Default::default() })?;
        let stand_in = stand_in::register(&cluster)?;
        let mut node = Self { cluster, servers: Vec::new(), _stand_in: stand_in };
        node.start_control_loops()?;
        node.start_containerd(programs)?;
        node.start_kubelet()?;
        if dns == Dns::Provided {
            node.start_dns()?;
        }
        node.cluster.apply(&volumes::default_class().to_string())?;
        wait_until("the node takes pods", || {
            let nodes: Value =
                serde_json::from_str(&node.cluster.kubectl(&["get", "nodes", "--output=json"])?)?;
            Ok(nodes["items"][0].is_object() && nodes["items"][0]["spec"]["taints"].is_null())
        })
        .with_context(|| node.log_ends())?;
        Ok(node)
    }

    /// Keeps a process running for as long as the node does.
    pub fn serve(&mut self, name: &str, mut command: Command) -> Result<()> {
        command
            .env("KUBECONFIG", self.cluster.kubeconfig("admin"))
            .current_dir(self.cluster.folder());
        self.servers
            .push(Server::start(command, &self.cluster.folder().join(format!("{name}.log")))?);
        Ok(())
    }

    /// Lets pods reach a server on the node's loopback, at the address that is returned.
    pub fn expose(&mut self, loopback: &str, port: u16) -> Result<String> {
        let (host, own_port) = loopback.split_once(':').context("the address has no port")?;
        let (busybox, port) = ("/run/parts/bin/busybox", port.to_string());
        let mut relay = Command::new(busybox);
        relay.args(["nc", "-ll", "-p", &port, "-e", busybox, "nc", host, own_port]);
        self.serve(&format!("relay-{port}"), relay)?;
        Ok(format!("{ADDRESS}:{port}"))
    }

    /// An install proves nothing by sticking on a node that has lost a process.
    pub fn ensure_running(&mut self) -> Result<()> {
        self.servers.iter_mut().try_for_each(Server::ensure_running)
    }

    /// The last lines that each process printed.
    pub fn log_ends(&self) -> String {
        self.servers.iter().map(Server::log_end).collect::<Vec<_>>().join("\n\n")
    }

    fn component(&self, name: &str, flags: &[&str]) -> Result<Command> {
        let mut command = with_parts(program(name)?);
        command.arg("--kubeconfig").arg(self.cluster.kubeconfig("admin")).args(flags);
        Ok(command)
    }

    fn start_control_loops(&mut self) -> Result<()> {
        let shared = [
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        ];
        let mut manager = self.component("kube-controller-manager", &shared)?;
        manager
            .args(["--service-account-private-key-file=accounts.key", "--root-ca-file=server.crt"]);
        manager.args([
            "--pvclaimbinder-sync-period=2s",
            "--node-monitor-period=1s",
            "--node-monitor-grace-period=10m",
        ]);
        self.serve("kube-controller-manager", manager)?;
        self.serve("kube-scheduler", self.component("kube-scheduler", &shared)?)
    }

    fn start_containerd(&mut self, programs: &[PathBuf]) -> Result<()> {
        let folder = self.cluster.folder().join("stand-in");
        run(Command::new(file("image.sh"))
            .arg(&folder)
            .args(find_program("kubectl"))
            .args(programs))?;
        let ctr = || with_parts(Command::new("/run/parts/usr/bin/ctr"));

        fs::create_dir("/run/cni-settings")?;
        fs::copy(file("network.conflist"), "/run/cni-settings/network.conflist")?;
        // Mounts that no pod declares, so that Pod Security judges each pod as it was written.
        let mut container: Value = serde_json::from_str(&run(ctr().args(["oci", "spec"]))?)?;
        let mounts = container["mounts"].as_array_mut().context("ctr printed no mounts")?;
        mounts.retain(|mount| mount["destination"] != "/run");
        for (source, destination) in
            [(Path::new("/usr"), "/usr"), (&folder.join("tools"), "/tools")]
        {
            mounts.push(json!({"type": "bind", "source": source, "destination": destination, "options": ["rbind", "ro"]}));
        }
        container["linux"]["cgroupsPath"] = "".into();
        fs::write("/run/container.json", container.to_string())?;

        let mut containerd = with_parts(Command::new("/run/parts/usr/bin/containerd"));
        containerd.arg("--config").arg(file("containerd.toml"));
        self.serve("containerd", containerd)?;
        let mut import = ctr();
        import
            .args(["--namespace=k8s.io", "images", "import", "--snapshotter=native"])
            .arg(folder.join("image.tar"));
        wait_until("containerd has the image", || Ok(run(&mut import).is_ok()))
            .with_context(|| self.log_ends())
    }

    fn start_kubelet(&mut self) -> Result<()> {
        let mut kubelet = self.component("kubelet", &["--node-ip", ADDRESS])?;
        kubelet.arg("--config").arg(file("kubelet.yaml"));
        self.serve("kubelet", kubelet)?;
        let flags = [
            "--proxy-mode=nftables",
            "--masquerade-all",
            "--oom-score-adj=0",
            "--conntrack-max-per-core=0",
            "--conntrack-tcp-timeout-established=0",
            "--conntrack-tcp-timeout-close-wait=0",
        ];
        self.serve("kube-proxy", self.component("kube-proxy", &flags)?)
    }

    fn start_dns(&mut self) -> Result<()> {
        let kubeconfig = self.cluster.kubeconfig("admin");
        let zone =
            format!("kubernetes cluster.local {{\nkubeconfig {}\nttl 1\n}}", kubeconfig.display());
        fs::write(
            self.cluster.folder().join("Corefile"),
            format!(". {{\nbind {ADDRESS}\n{zone}\n}}\n"),
        )?;
        self.serve("coredns", program("coredns")?)?;
        self.cluster.apply(&fs::read_to_string(file("dns.yaml"))?).map(drop)
    }
}

fn with_parts(mut command: Command) -> Command {
    let path =
        format!("/run/parts/usr/bin:/run/parts/usr/sbin:{}", env::var("PATH").unwrap_or_default());
    command
        .env("PATH", path)
        .env("LD_LIBRARY_PATH", format!("/run/parts/usr/lib/{}-linux-gnu", env::consts::ARCH));
    command
}
