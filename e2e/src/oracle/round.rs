//! Runs trials side by side in one cluster, until each has converged or nothing moves any more.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use waitknot_object::{Json, Object};

use super::install::{self, Install, Servers};
use super::{Controllers, Dns, Needs, Node, Outcome, Sources, Trial, in_isolation, volumes, watch};
use crate::{Cluster, Registry, built, run_with_input};

const MOST_IN_A_ROUND: usize = 50;
const POLL_INTERVAL: Duration = Duration::from_secs(4);
/// No install of the round has moved for this long: several of every controller's retries, and two of a release's.
const QUIET: Duration = Duration::from_secs(45);
/// Installs start a few at a time, so that none is slow for want of CPU.
const STARTED_AT_A_POLL: usize = 6;
/// If set, each round leaves a dump of its cluster in this folder.
const DUMPS: &str = "WAITKNOT_ORACLE_DUMPS";

/// The outcome of each trial, from as many clusters as it takes. The program must hand `round FILE` to [`run_round`].
pub fn judge(trials: &[Trial]) -> Result<Vec<Outcome>> {
    let mut rounds: Vec<(Vec<usize>, BTreeSet<String>)> = Vec::new();
    for (index, trial) in trials.iter().enumerate() {
        let footprint = trial.footprint()?;
        match rounds.iter_mut().find(|(members, taken)| {
            members.len() < MOST_IN_A_ROUND && taken.is_disjoint(&footprint)
        }) {
            Some((members, taken)) => (members.push(index), taken.extend(footprint)).0,
            None => rounds.push((vec![index], footprint)),
        }
    }
    let mut outcomes = vec![Outcome::default(); trials.len()];
    for (number, (members, _)) in rounds.iter().enumerate() {
        eprintln!("round {} of {}: {} installs", number + 1, rounds.len(), members.len());
        let file = tempfile::NamedTempFile::new()?;
        fs::write(
            &file,
            serde_json::to_string(
                &members.iter().map(|&index| &trials[index]).collect::<Vec<_>>(),
            )?,
        )?;
        let output = in_isolation(Command::new(env::current_exe()?).arg("round").arg(file.path()))?;
        ensure!(output.status.success(), "the round ended with {}", output.status);
        let found: Vec<Outcome> = serde_json::from_slice(&output.stdout)?;
        members.iter().zip(found).for_each(|(&index, outcome)| outcomes[index] = outcome);
    }
    Ok(outcomes)
}

struct Running {
    suffix: String,
    install: Install,
    child: Option<Child>,
    /// Whether its command has ended for good, and if so, well.
    succeeded: Option<bool>,
}

/// Call it inside [`in_isolation`].
pub fn run_round(trials: &[Trial]) -> Result<Vec<Outcome>> {
    let mut needs = Needs::default();
    for own in trials.iter().map(Trial::needs).collect::<Result<Vec<_>>>()? {
        needs = Needs { flux: needs.flux || own.flux, argo_cd: needs.argo_cd || own.argo_cd };
    }
    let mut node = Node::start(Dns::Provided, &[])?;
    Controllers(&mut node).start(needs)?;
    let cluster = &node.cluster;
    let (sources, registry) =
        (Sources::serve(&cluster.folder().join("sources"))?, Registry::start()?);
    let servers = Servers { cluster, sources: &sources, registry: &registry };
    let mut running = Vec::new();
    for (index, trial) in trials.iter().enumerate() {
        let suffix = format!("-t{index}");
        let install =
            install::prepare(trial, &suffix, &servers).with_context(|| trial.name.clone())?;
        running.push(Running { suffix, install, child: None, succeeded: None });
    }
    let namespaces =
        running.iter().flat_map(|one| &one.install.namespaces).collect::<BTreeSet<_>>().into_iter();
    apply_all(
        cluster,
        namespaces.map(
            |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
        ),
    )?;

    let (objects, early) = settle(cluster, needs, &mut running)?;
    node.ensure_running()?;
    let cluster = &node.cluster;
    if let Some(folder) = env::var_os(DUMPS) {
        dump(&node, needs, &Path::new(&folder).join(trials[0].name.replace(['/', ' '], "-")))?;
    }
    let last = waitknot(cluster, &["scan"])?;
    running.iter().map(|one| one.outcome(cluster, &objects, &early, &last)).collect()
}

/// The objects at the end, and a scan from when the last install had just started.
fn settle(
    cluster: &Cluster,
    needs: Needs,
    running: &mut [Running],
) -> Result<(Vec<Object>, Value)> {
    let (mut seen, mut moved, mut started, mut early) = (HashSet::new(), Instant::now(), 0, None);
    loop {
        started = running.len().min(started + STARTED_AT_A_POLL);
        let mut was_done = true;
        for one in &mut running[..started] {
            one.drive(cluster)?;
            was_done &= one.succeeded == Some(true);
        }
        thread::sleep(POLL_INTERVAL);
        let objects = watch::list(cluster, needs)?;
        apply_all(cluster, volumes::for_waiting_claims(&objects).into_iter())?;
        let known = seen.len();
        seen.extend(objects.iter().map(watch::state));
        if seen.len() > known || started < running.len() {
            moved = Instant::now();
        }
        if started == running.len() && early.is_none() {
            early = Some(waitknot(cluster, &["scan"])?);
        }
        let has_converged =
            was_done && seen.len() == known && !objects.iter().any(watch::is_waiting);
        if started == running.len() && (has_converged || moved.elapsed() > QUIET) {
            return Ok((objects, early.unwrap_or_default()));
        }
    }
}

impl Running {
    fn drive(&mut self, cluster: &Cluster) -> Result<()> {
        let status = self.child.as_mut().map(Child::try_wait).transpose()?;
        match status {
            Some(None) => {}
            Some(Some(status)) if status.success() || !self.install.is_repeated => {
                self.succeeded = Some(status.success())
            }
            _ => {
                let log =
                    File::create(cluster.folder().join(format!("install{}.log", self.suffix)))?;
                self.child =
                    Some(self.install.command.stdout(log.try_clone()?).stderr(log).spawn()?);
            }
        }
        Ok(())
    }

    fn outcome(
        &self,
        cluster: &Cluster,
        objects: &[Object],
        early: &Value,
        last: &Value,
    ) -> Result<Outcome> {
        let is_own = |namespace: &str| namespace.ends_with(&self.suffix);
        let waiting: Vec<&Object> = objects
            .iter()
            .filter(|object| is_own(object.namespace()) && watch::is_waiting(object))
            .collect();
        let plain = |text: String| text.replace(&self.suffix, "");
        let roots = |report: &Value| {
            let is_root = |finding: &&Value| {
                finding["severity"] != "note"
                    && finding["scenario"] == "now"
                    && finding
                        .items("members")
                        .iter()
                        .any(|member| member.text("namespace").is_some_and(is_own))
            };
            let describe = |finding: &Value| {
                let [rule, kind, name] =
                    ["rule", "subject.kind", "subject.name"].map(|field| finding.text(field));
                plain(format!(
                    "{}: {} {}",
                    rule.unwrap_or_default(),
                    kind.unwrap_or_default(),
                    name.unwrap_or_default()
                ))
            };
            report.items("findings").iter().filter(is_root).map(describe).collect()
        };
        let mut outcome = Outcome {
            waiting: waiting
                .iter()
                .map(|object| plain(format!("{} {}", object.kind(), object.name())))
                .collect(),
            roots: roots(last),
            early_roots: roots(early),
            is_explained: false,
        };
        if let Some(top) = waiting.first() {
            let why = waitknot(
                cluster,
                &["why", &format!("{}/{}", top.kind(), top.name()), "-n", top.namespace()],
            )?;
            let said = &why["explanations"][0];
            outcome.is_explained = said.flag("stuck") && !said.items("findings").is_empty();
        } else if self.succeeded != Some(true) {
            let log =
                fs::read_to_string(cluster.folder().join(format!("install{}.log", self.suffix)))?;
            let cause = log
                .lines()
                .find(|line| line.to_lowercase().starts_with("error"))
                .unwrap_or("it has not ended");
            outcome.waiting.push(plain(format!("the installer: {cause:.160}")));
        }
        Ok(outcome)
    }
}

fn apply_all(cluster: &Cluster, objects: impl Iterator<Item = Value>) -> Result<()> {
    let items: Vec<Value> = objects.collect();
    if !items.is_empty() {
        // Validation fetches the whole OpenAPI document, which a loaded API server takes too long to build.
        let flags = ["apply", "--server-side", "--validate=false", "--filename=-"];
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        run_with_input(cluster.command("kubectl")?.args(flags), &list.to_string())?;
    }
    Ok(())
}

fn waitknot(cluster: &Cluster, arguments: &[&str]) -> Result<Value> {
    let mut command = Command::new(built("waitknot")?);
    let output = command
        .args(arguments)
        .args(["--format", "json"])
        .env("KUBECONFIG", cluster.kubeconfig("admin"))
        .output()?;
    serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn dump(node: &Node, needs: Needs, stem: &Path) -> Result<()> {
    let kinds = [
        Some(
            "all,namespaces,nodes,secrets,configmaps,serviceaccounts,persistentvolumeclaims,storageclasses,events",
        ),
        needs
            .flux
            .then_some("kustomizations,helmreleases,helmcharts,gitrepositories,helmrepositories"),
        needs.argo_cd.then_some("applications"),
    ];
    let kinds = kinds.into_iter().flatten().collect::<Vec<_>>().join(",");
    let objects = node.cluster.kubectl(&["get", &kinds, "--all-namespaces", "--output=json"])?;
    install::write(&stem.with_extension("json"), &objects)?;
    install::write(&stem.with_extension("log"), &node.log_ends())
}
