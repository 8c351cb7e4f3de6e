//! `waitknot scan` of 10,000 pods, beside kubectl's list of the same kinds.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use waitknot_e2e::{Cluster, ClusterOptions, built, run_with_input};
use waitknot_object::kinds;

const PODS: usize = 10_000;
const WRITERS: usize = 4;
const ROUNDS: usize = 3;

fn pod(index: usize) -> Value {
    let metadata =
        json!({"name": format!("app-{index}"), "namespace": "default", "labels": {"app": "shop"}});
    let spec = json!({"containers": [{"name": "main", "image": "example.org/shop:1"}]});
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})
}

fn write_pods(cluster: &Cluster, verb: &[&str]) -> Result<()> {
    let write = |writer: usize| {
        let items: Vec<Value> = (writer..PODS).step_by(WRITERS).map(pod).collect();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        run_with_input(
            cluster.command("kubectl")?.args(verb).args(["--validate=false", "--filename=-"]),
            &list,
        )
        .map(drop)
    };
    thread::scope(|scope| {
        let writers: Vec<_> =
            (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().map_err(|_| anyhow!("a writer panicked"))?)
    })
}

fn time(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    ensure!(command.stdout(Stdio::null()).status()?.success(), "{command:?} failed");
    Ok(started.elapsed())
}

fn compare(cluster: &Cluster, title: &str) -> Result<()> {
    let served = cluster.kubectl(&["api-resources", "--output=name"])?;
    let resources = kinds::TABLE.iter().filter(|row| row.scan.is_some()).map(|row| {
        format!("{}.{}", kinds::plural(row.kind.1), row.kind.0).trim_end_matches('.').to_owned()
    });
    let resources: Vec<String> =
        resources.filter(|name| served.lines().any(|line| line == name)).collect();
    let (mut kubectl, mut scan) = (cluster.command("kubectl")?, Command::new(built("waitknot")?));
    kubectl.args(["get", &resources.join(","), "--all-namespaces", "--output=name"]);
    scan.arg("scan").env("KUBECONFIG", cluster.kubeconfig("admin"));
    let (mut listed, mut scanned) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        (listed, scanned) = (listed.min(time(&mut kubectl)?), scanned.min(time(&mut scan)?));
    }
    println!(
        "{title}: scan {scanned:.2?}, kubectl {listed:.2?}, {:.2} times",
        scanned.div_duration_f64(listed)
    );
    Ok(())
}

fn main() -> Result<()> {
    // No controller makes the default account.
    let flags = ["--disable-admission-plugins=ServiceAccount"];
    let cluster = Cluster::start(ClusterOptions { flags: &flags, ..Default::default() })?;
    write_pods(&cluster, &["create"])?;
    compare(&cluster, "10,000 pending pods")?;
    write_pods(&cluster, &["apply", "--server-side", "--force-conflicts", "--subresource=status"])?;
    compare(&cluster, "10,000 ready pods")
}
