//! A node with Flux's controllers, Kubewarden from its own charts, and the charts of `e2e/oracle/charts`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot_e2e::oracle::{Controllers, Dns, Needs, Node, Sources};
use waitknot_e2e::{Cluster, Registry, built, chart, find_program, repository, run};

pub const FLUX: Needs = Needs { flux: true, argo_cd: false };
pub const KUBEWARDEN: [&str; 3] = ["kubewarden-controller", "policy-server", "audit-scanner"];

/// A policy server compiles its modules before it is ready.
const PATIENCE: Duration = Duration::from_secs(240);

pub struct Stage {
    pub node: Node,
    /// Where pods find the modules.
    pub registry: String,
    sources: Sources,
    _registry: Registry,
}

impl Stage {
    pub fn start(kubewarden_charts: &Path, dns: Dns) -> Result<Self> {
        let programs: Vec<PathBuf> =
            KUBEWARDEN.into_iter().chain(["coredns"]).filter_map(find_program).collect();
        let lacks_dns = dns == Dns::Absent;
        let mut node = Node::start(dns, &programs)?;
        Controllers(&mut node).start(FLUX)?;
        // Without endpoints it refuses each lookup at once. Nothing at that address would make them time out.
        let port = json!({"port": 53, "targetPort": 5353, "protocol": "UDP"});
        let dns = json!({
            "apiVersion": "v1", "kind": "Service",
            "metadata": {"name": "kube-dns", "namespace": "kube-system"},
            "spec": {"clusterIP": "10.96.0.10", "selector": {"app": "coredns"}, "ports": [port]},
        });
        if lacks_dns {
            node.cluster.apply(&dns.to_string())?;
        }
        let (sources, registry) =
            (Sources::serve(&node.cluster.folder().join("sources"))?, Registry::start()?);
        registry.make_push()?;
        let stage = Self {
            registry: node.expose(registry.host(), 5000)?,
            node,
            sources,
            _registry: registry,
        };
        let sources = format!("policyServer.insecureSources={{{}}}", stage.registry);
        for (name, values) in [
            ("kubewarden-crds", None),
            ("kubewarden-controller", Some("image.repository=kubewarden-controller")),
            ("kubewarden-defaults", Some(sources.as_str())),
        ] {
            let mut helm = stage.cluster().command("helm")?;
            helm.args([
                "install",
                name,
                "--namespace=kubewarden",
                "--create-namespace",
                "--wait",
                "--timeout=2m",
            ]);
            run(helm
                .arg(kubewarden_charts.join(name))
                .args(values.map(|values| format!("--set={values}"))))
            .with_context(|| stage.state())?;
        }
        Ok(stage)
    }

    pub fn cluster(&self) -> &Cluster {
        &self.node.cluster
    }

    /// A chart of this name, whose one template is a file of `e2e/oracle/charts`.
    pub fn chart(&self, name: &str, template: &str, values: &Value) -> Result<PathBuf> {
        let folder = self.cluster().folder().join(name);
        fs::create_dir_all(folder.join("templates"))?;
        fs::write(
            folder.join("Chart.yaml"),
            json!({"apiVersion": "v2", "name": name, "version": "1.0.0"}).to_string(),
        )?;
        fs::write(folder.join("values.yaml"), values.to_string())?;
        fs::copy(
            repository().join(format!("e2e/oracle/charts/{template}.yaml")),
            folder.join("templates/all.yaml"),
        )?;
        Ok(folder)
    }

    /// Serves a [`chart`](Self::chart) from a HelmRepository of the same name.
    pub fn publish(
        &self,
        namespace: &str,
        name: &str,
        template: &str,
        values: &Value,
    ) -> Result<()> {
        self.sources.publish(name, &self.chart(name, template, values)?)?;
        let source = json!({
            "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository",
            "metadata": {"name": name, "namespace": namespace}, "spec": {"url": self.sources.url(name)},
        });
        self.cluster().apply(&source.to_string()).map(drop)
    }

    pub fn install_waitknot(&self, registry: &str) -> Result<()> {
        let values = format!(
            "mode=enforce,registry={registry},kubewarden.server.insecureSources={{{}}}",
            self.registry
        );
        run(chart::select(
            self.cluster().command("helm")?.args(["upgrade", "--install"]),
            "kubewarden",
            &[&values],
        ))
        .map(drop)
    }

    /// `kubectl apply`, with its warnings and denials.
    pub fn apply(&self, manifests: &str, flags: &[&str]) -> Result<Output> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, manifests)?;
        Ok(self
            .cluster()
            .command("kubectl")?
            .args(["apply", "--filename"])
            .arg(file.path())
            .args(flags)
            .output()?)
    }

    /// The manifests after `check --fix`, and the description of the fix that comes first.
    pub fn fixed(&self, manifests: &str) -> Result<(String, String)> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("releases.yaml");
        fs::write(&file, manifests)?;
        let check = |flag| {
            Command::new(built("waitknot")?)
                .args(["check", flag])
                .arg(&file)
                .output()
                .context("check")
        };
        let report: Value = serde_json::from_slice(&check("--format=json")?.stdout)?;
        let description =
            report["findings"][0]["fixes"][0]["description"].as_str().context("no fix")?.to_owned();
        check("--fix")?;
        Ok((fs::read_to_string(file)?, description))
    }

    /// Waits until what `kubectl get` prints of a field holds `words`.
    pub fn wait_for(&self, object: &str, field: &str, words: &str) -> Result<()> {
        let field = format!("--output=jsonpath={{{field}}}");
        let arguments: Vec<&str> = ["get", &field].into_iter().chain(object.split(' ')).collect();
        let shown = || self.cluster().kubectl(&arguments).unwrap_or_default();
        let started = Instant::now();
        while !shown().contains(words) {
            ensure!(
                started.elapsed() < PATIENCE,
                "{object} shows no {words}: {}\n{}",
                shown(),
                self.state()
            );
            thread::sleep(Duration::from_millis(500));
        }
        Ok(())
    }

    pub fn wait_for_release(&self, namespace: &str, name: &str, words: &str) -> Result<()> {
        self.wait_for(&format!("helmrelease {name} -n {namespace}"), ".status.conditions", words)
    }

    pub fn state(&self) -> String {
        let pods = self.cluster().kubectl(&["get", "pods,helmreleases", "--all-namespaces"]);
        let logs = self.cluster().kubectl(&[
            "logs",
            "-n",
            "kubewarden",
            "--selector=kubewarden/policy-server",
            "--tail=5",
            "--prefix",
            "--ignore-errors",
        ]);
        let events = self.cluster().kubectl(&[
            "events",
            "--all-namespaces",
            "--types=Warning",
            "--no-headers",
        ]);
        [pods, logs, events].map(|said| said.unwrap_or_else(|error| error.to_string())).join("\n")
    }
}
