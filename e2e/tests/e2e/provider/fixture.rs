//! A running provider, a client for it, and the chart's objects.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot_e2e::releases::payload;
use waitknot_e2e::{
    Certificate, Cluster, ClusterOptions, built, free_port, program, repository, run,
    run_with_input, wait_until,
};

/// The account that the chart gives the provider.
pub const ACCOUNT: &str = "system:serviceaccount:gatekeeper-system:waitknot";
pub const NAMESPACE: &str = "gatekeeper-system";
/// Tests share their machine, and none is about speed.
pub const PATIENT: &str = "--deadline-ms=30000";
/// The chart's value that has a client without a certificate told names.
pub const NAMES: &str = "settings.redactOtherNamespaces=false";
const LONGEST_START: Duration = Duration::from_secs(900);

pub struct Provider {
    child: Child,
    folder: PathBuf,
    pub certificate: Certificate,
    pub url: String,
    health_url: String,
}

impl Provider {
    /// Runs the built module unless `flags` names another, and waits until the provider is ready.
    pub fn start(folder: &Path, kubeconfig: &Path, flags: &[&str]) -> Result<Self> {
        let certificate = Certificate::self_signed(&[])?;
        certificate.write(folder, "provider")?;
        certificate.write(folder, "trusted")?;
        let [address, health] =
            [free_port()?, free_port()?].map(|port| format!("127.0.0.1:{port}"));
        let mut command = serve(folder, kubeconfig)?;
        command.args(["--health-listen", &health]).args(flags);
        if !flags.iter().any(|flag| flag.starts_with("--listen")) {
            command.args(["--listen", &address]);
        }
        if !flags.iter().any(|flag| flag.starts_with("--module")) {
            command.arg("--module").arg(built("waitknot-admission.wasm")?);
        }
        let log = File::create(folder.join("provider.log"))?;
        let child = command.stdout(log.try_clone()?).stderr(log).spawn()?;
        let (url, health_url) = (format!("https://{address}/validate"), format!("http://{health}"));
        let mut provider = Self { child, folder: folder.to_owned(), certificate, url, health_url };
        // Compiling the module beside other tests can outlast the usual guard against hanging.
        let started = Instant::now();
        while !provider.log().contains("answering at") {
            let has_ended = provider.child.try_wait()?.is_some();
            ensure!(
                !has_ended && started.elapsed() < LONGEST_START,
                "it did not start:\n{}",
                provider.log()
            );
            thread::sleep(Duration::from_millis(100));
        }
        wait_until("the provider is ready", || Ok(provider.health("/readyz").is_ok()))
            .with_context(|| provider.log())?;
        Ok(provider)
    }

    /// With the chart's settings, as the chart's account.
    pub fn start_in(cluster: &Cluster, chart: &Chart, flags: &[&str]) -> Result<Self> {
        let settings =
            chart.only("ConfigMap")?["data"]["waitknot.yaml"].as_str().context("no settings")?;
        fs::write(cluster.folder().join("waitknot.yaml"), settings)?;
        let flags = [&["--config=waitknot.yaml", PATIENT], flags].concat();
        Self::start(cluster.folder(), &cluster.kubeconfig(ACCOUNT), &flags)
    }

    /// A client that trusts `trusted.crt`, which is at first the provider's certificate.
    pub fn curl(&self) -> Result<Command> {
        let mut command = program("curl")?;
        command.current_dir(&self.folder).args([
            "-q",
            "--silent",
            "--show-error",
            "--noproxy",
            "*",
        ]);
        command.args(["--cacert", "trusted.crt"]);
        Ok(command)
    }

    pub fn health(&self, path: &str) -> Result<String> {
        run(self.curl()?.arg("--fail").arg(format!("{}{path}", self.health_url)))
    }

    /// The status and the body of the reply.
    pub fn post(&self, body: &str, flags: &[&str]) -> Result<(u16, Value)> {
        let mut curl = self.curl()?;
        curl.args(["--data-binary", "@-", "--write-out", "\n%{http_code}", &self.url]).args(flags);
        let output = run_with_input(&mut curl, body)?;
        let (reply, status) = output.rsplit_once('\n').context("no status")?;
        Ok((status.parse()?, serde_json::from_str(reply)?))
    }

    pub fn judge(&self, review: &Value) -> Result<Value> {
        let key = review.to_string();
        let (status, mut reply) = self.post(&request(&[&key]), &[])?;
        assert_eq!((status, &reply["kind"]), (200, &json!("ProviderResponse")), "{reply}");
        assert_eq!(reply["response"]["items"][0]["key"], key);
        Ok(reply["response"]["items"][0]["value"].take())
    }

    /// Asks about the creation of a release until the verdict is as expected.
    pub fn judge_until(
        &self,
        what: &str,
        release: &Value,
        is_expected: impl Fn(&Value) -> bool,
    ) -> Result<()> {
        let mut verdict = Value::Null;
        let waited = wait_until(what, || {
            verdict = self.judge(&creation(release))?;
            Ok(is_expected(&verdict))
        });
        waited.with_context(|| format!("the last verdict was {verdict}\n{}", self.log()))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.join("provider.log")).unwrap_or_default()
    }

    /// Only on Linux.
    pub fn resident_kib(&self) -> Option<u64> {
        self.memory_kib("VmRSS:")
    }

    /// The most that has been resident. Only on Linux.
    pub fn peak_kib(&self) -> Option<u64> {
        self.memory_kib("VmHWM:")
    }

    fn memory_kib(&self, label: &str) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        status.split_once(label)?.1.split_whitespace().next()?.parse().ok()
    }

    pub fn terminate(&self) -> Result<()> {
        run(Command::new("sh").args(["-c", r#"kill -TERM "$0""#, &self.child.id().to_string()]))
            .map(drop)
    }

    pub fn wait(&mut self) -> Result<ExitStatus> {
        wait_until("the provider has ended", || Ok(self.child.try_wait()?.is_some()))?;
        Ok(self.child.wait()?)
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        // Both fail only when it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// `waitknot serve` with the certificate `provider` of this folder.
pub fn serve(folder: &Path, kubeconfig: &Path) -> Result<Command> {
    let mut command = Command::new(built("waitknot")?);
    command.current_dir(folder).env("KUBECONFIG", kubeconfig).env_remove("KUBERNETES_SERVICE_HOST");
    command.args(["serve", "--tls-cert=provider.crt", "--tls-key=provider.key"]);
    Ok(command)
}

pub fn request(keys: &[&str]) -> String {
    json!({"apiVersion": "externaldata.gatekeeper.sh/v1beta1", "kind": "ProviderRequest", "request": {"keys": keys}})
        .to_string()
}

pub fn creation(release: &Value) -> Value {
    payload(release, None, &Value::Null)["request"].take()
}

pub fn is_denied(verdict: &Value) -> bool {
    verdict["allowed"] == false
        && verdict["message"].as_str().is_some_and(|message| message.contains("wait-cycle"))
}

pub fn is_clean(verdict: &Value) -> bool {
    verdict["allowed"] == true && verdict["warnings"] == json!([])
}

pub fn is_allowed_with(verdict: &Value, warning: &str) -> bool {
    verdict["allowed"] == true && verdict["warnings"].to_string().contains(warning)
}

pub fn start_cluster() -> Result<Cluster> {
    let cluster = Cluster::start(ClusterOptions { users: &[ACCOUNT], ..Default::default() })?;
    for namespace in ["apps", NAMESPACE] {
        cluster.kubectl(&["create", "namespace", namespace])?;
    }
    Ok(cluster)
}

/// What the Helm chart renders for Gatekeeper.
pub struct Chart(Vec<Value>);

impl Chart {
    pub fn render(values: &[&str]) -> Result<Self> {
        let mut helm = program("helm")?;
        helm.args(["template", "waitknot", "--namespace", NAMESPACE])
            .arg(repository().join("policies/chart"));
        helm.arg("--set=engine=gatekeeper,registry=localhost:5000,gatekeeper.kubectlImage=");
        helm.args(values.iter().map(|value| format!("--set={value}")));
        Ok(Self(serde_saphyr::from_multiple(&run(&mut helm)?)?))
    }

    pub fn only(&self, kind: &str) -> Result<&Value> {
        self.0
            .iter()
            .find(|object| object["kind"] == kind)
            .with_context(|| format!("the chart has no {kind}"))
    }

    pub fn apply(&self, cluster: &Cluster, kinds: &[&str]) -> Result<()> {
        let items: Vec<_> = self
            .0
            .iter()
            .filter(|object| kinds.iter().any(|kind| object["kind"] == *kind))
            .collect();
        cluster
            .apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())
            .map(drop)
    }

    /// Binds the chart's role to its account.
    pub fn grant(&self, cluster: &Cluster) -> Result<()> {
        self.apply(cluster, &["ClusterRole", "ClusterRoleBinding"])?;
        let can_i = || {
            run(cluster
                .command_as(ACCOUNT, "kubectl")?
                .args(["auth", "can-i", "watch", "services"]))
        };
        wait_until("the binding takes effect", || Ok(can_i().is_ok()))
    }
}
