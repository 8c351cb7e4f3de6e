//! Turns a trial into what is served, and the command that starts its install.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_object::{Json, Object, kinds, read_values};

use super::rewrite::{Rewriter, collect_namespaces};
use super::{Sources, Trial};
use crate::{Cluster, Registry, run};

const RELEASE_LABEL: &str = "helm.toolkit.fluxcd.io/name";

pub(super) struct Install {
    /// The namespaces that are there beforehand.
    pub namespaces: Vec<String>,
    pub command: Command,
    /// The command is run again until it succeeds, as people do with `kubectl apply`.
    pub is_repeated: bool,
}

pub(super) struct Servers<'s> {
    pub cluster: &'s Cluster,
    pub sources: &'s Sources,
    pub registry: &'s Registry,
}

struct Preparation<'p> {
    servers: &'p Servers<'p>,
    rewriter: Rewriter,
    objects: Vec<(PathBuf, Object)>,
    /// The folder of its Git repository.
    repository: PathBuf,
    scratch: PathBuf,
    /// For objects that name none.
    namespace: String,
}

pub(super) fn prepare(trial: &Trial, suffix: &str, servers: &Servers<'_>) -> Result<Install> {
    let (name, namespace) =
        (format!("trial{suffix}"), trial.option(&["--namespace", "-n"]).unwrap_or("default"));
    let (files, objects) = (trial.files()?, trial.objects()?);
    let mut namespaces = BTreeSet::from([namespace.to_owned()]);
    for (_, text) in &files {
        read_values(text, "")
            .iter()
            .flatten()
            .for_each(|document| collect_namespaces(document, &mut namespaces));
    }
    let shared = objects.iter().map(|(_, object)| object);
    let shared = shared.filter(|object| {
        kinds::is_cluster_scoped(object.id.kind())
            && !object.id.is_any(&[kinds::NAMESPACE, kinds::CRD])
    });
    let rewriter = Rewriter {
        suffix: suffix.to_owned(),
        namespaces,
        shared_names: shared.map(|object| object.name().to_owned()).collect(),
        git: servers.sources.url(&name),
        charts: servers.sources.url(&format!("{name}-charts")),
        registry: format!("oci://{}/{name}", servers.registry.host()),
    };
    let preparation = Preparation {
        servers,
        objects,
        repository: servers.sources.path(&name),
        scratch: servers.cluster.folder().join(&name),
        namespace: rewriter.renamed(namespace),
        rewriter,
    };
    for (path, text) in &files {
        let rewritten = read_values(text, "")
            .ok()
            .filter(|all| !text.contains("{{") && all.iter().all(Value::is_object));
        let text = rewritten.map_or(text.clone(), |documents| preparation.stream(documents.iter()));
        write(&preparation.repository.join(path), &text)?;
    }
    let has =
        |test: &dyn Fn(&Object) -> bool| preparation.objects.iter().any(|(_, object)| test(object));
    let (is_chart, has_installer) = (
        preparation.repository.join("Chart.yaml").is_file(),
        has(&|object| kinds::is_installer(object.id.kind())),
    );
    let installer = trial.option(&["--installer"]).unwrap_or(match () {
        () if is_chart => "helm",
        () if has_installer => "kubectl",
        () if trial.needs()?.argo_cd => "argocd",
        () if has(&|object| {
            object.annotation("helm.sh/hook").is_some() || object.template().is_some()
        }) =>
        {
            "helm"
        }
        () => "kubectl",
    });
    let command = match installer {
        "helm" => preparation.by_helm(is_chart, trial.args.iter().any(|word| word == "--wait"))?,
        "argocd" => preparation.by_argo_cd()?,
        _ => preparation.by_kubectl(&format!("{name}-charts"))?,
    };
    if has_installer || installer == "argocd" {
        servers.sources.commit(&name)?;
    }
    Ok(Install {
        namespaces: preparation.given_namespaces(installer),
        command,
        is_repeated: installer != "helm",
    })
}

impl Preparation<'_> {
    fn stream<'v>(&self, documents: impl Iterator<Item = &'v Value>) -> String {
        documents
            .map(|document| format!("---\n{:#}\n", self.rewriter.document(document.clone())))
            .collect()
    }

    /// Those that the install names and does not create.
    fn given_namespaces(&self, installer: &str) -> Vec<String> {
        let created = |(_, object): &(PathBuf, Object)| match object.id.kind() {
            kinds::NAMESPACE => Some(object.name().to_owned()),
            kinds::HELM_RELEASE if object.flag("spec.install.createNamespace") => {
                object.text("spec.targetNamespace").map(str::to_owned)
            }
            _ if object
                .strings("spec.syncPolicy.syncOptions")
                .any(|option| option == "CreateNamespace=true") =>
            {
                object.text("spec.destination.namespace").map(str::to_owned)
            }
            _ => None,
        };
        let created: BTreeSet<String> = self.objects.iter().filter_map(created).collect();
        let given = self
            .rewriter
            .namespaces
            .difference(&created)
            .map(|namespace| self.rewriter.renamed(namespace));
        let own = match installer {
            "argocd" => Some(self.rewriter.renamed("argocd")),
            _ => None,
        };
        given.chain(own).collect()
    }

    /// A chart whose templates give these objects as they are.
    fn chart<'o>(&self, name: &str, objects: impl Iterator<Item = &'o Object>) -> Result<PathBuf> {
        let folder = self.scratch.join(name);
        let (first, others): (Vec<&Object>, Vec<&Object>) =
            objects.partition(|object| match object.template() {
                Some(template) => template.rsplit('/').nth(1) == Some("crds"),
                None => object.is(kinds::CRD) && object.annotation("helm.sh/hook").is_none(),
            });
        write(
            &folder.join("Chart.yaml"),
            &json!({"apiVersion": "v2", "name": name, "version": "1.0.0"}).to_string(),
        )?;
        for (index, object) in first.iter().enumerate() {
            write(
                &folder.join(format!("crds/{index}.yaml")),
                &self.stream([object.json()].into_iter()),
            )?;
        }
        write(
            &folder.join("objects.yaml"),
            &self.stream(others.iter().map(|object| object.json())),
        )?;
        write(&folder.join("templates/objects.yaml"), r#"{{ .Files.Get "objects.yaml" }}"#)?;
        Ok(folder)
    }

    fn by_helm(&self, is_chart: bool, waits: bool) -> Result<Command> {
        let objects = self.objects.iter().map(|(_, object)| object);
        let chart = if is_chart { self.repository.clone() } else { self.chart("input", objects)? };
        let mut helm = self.servers.cluster.command("helm")?;
        helm.args([
            "install",
            "release",
            "--namespace",
            &self.namespace,
            "--create-namespace",
            "--take-ownership",
        ]);
        helm.arg("--timeout=30m").arg(chart).args(waits.then_some("--wait"));
        Ok(helm)
    }

    fn by_argo_cd(&self) -> Result<Command> {
        let application = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": format!("input{}", self.rewriter.suffix), "namespace": "argocd"},
            "spec": {
                "source": {"path": "."}, "syncPolicy": {"automated": {}},
                "destination": {
                    "server": "https://kubernetes.default.svc",
                    "namespace": self.namespace.trim_end_matches(&self.rewriter.suffix),
                },
            },
        });
        self.apply(&[&application])
    }

    /// Applies what no installer does. The objects with a HelmRelease's labels become its chart.
    fn by_kubectl(&self, charts: &str) -> Result<Command> {
        let all = || self.objects.iter().map(|(_, object)| object);
        for release in all().filter(|object| object.is(kinds::HELM_RELEASE)) {
            let members =
                all().filter(|object| object.label(RELEASE_LABEL) == Some(release.name()));
            if let Some(source) = release.text("spec.chartRef.name") {
                let archive =
                    self.servers.sources.publish(charts, &self.chart(source, members)?)?;
                let mut push = self.servers.registry.client("helm")?;
                run(push.args(["push", "--plain-http"]).arg(archive).arg(&self.rewriter.registry))?;
            } else if release.at("spec.chart.spec.sourceRef.kind") == "HelmRepository" {
                self.servers.sources.publish(charts, &self.chart(release.name(), members)?)?;
            }
        }
        let mut folders: Vec<(&Path, &Path)> = Vec::new();
        for (file, object) in &self.objects {
            let several = object.items("spec.sources").iter().map(|source| source.text("path"));
            let paths = ["spec.path", "spec.source.path", "spec.chart.spec.chart"]
                .map(|field| object.text(field));
            let paths = paths
                .into_iter()
                .chain(several)
                .flatten()
                .map(|path| Path::new(path.trim_start_matches("./")));
            folders.extend(paths.map(|path| (path, file.as_path())));
        }
        // A file that applies its own folder is where people start.
        let is_entry = |file: &Path| {
            folders.iter().any(|&(folder, by)| by == file && file.starts_with(folder))
                || !folders.iter().any(|(folder, _)| file.starts_with(folder))
        };
        let entries = self
            .objects
            .iter()
            .filter(|(file, object)| is_entry(file) && object.label(RELEASE_LABEL).is_none());
        self.apply(&entries.map(|(_, object)| object.json()).collect::<Vec<_>>())
    }

    fn apply(&self, objects: &[&Value]) -> Result<Command> {
        let placed = |object: &&Value| {
            let mut object = self.rewriter.document((*object).clone());
            if object.text("metadata.namespace").is_none() {
                object["metadata"]["namespace"] = self.namespace.clone().into();
            }
            format!("---\n{object:#}\n")
        };
        let file = self.scratch.join("applied.yaml");
        write(&file, &objects.iter().map(placed).collect::<String>())?;
        let mut kubectl = self.servers.cluster.command("kubectl")?;
        kubectl
            .args(["apply", "--server-side", "--force-conflicts", "--validate=false", "--filename"])
            .arg(file);
        Ok(kubectl)
    }
}

pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, text)?)
}
