//! `waitknot admit`: plays the API server and Kubewarden for a set of files.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};
use waitknot::{Gap, GapKind, Object, admission};
use waitknot_host::{Callbacks, Compilation, Grants, MemoryStore, Options, Policy};

use crate::Outcome;
use crate::options::{Completeness, Configuration, Configured, Presentation};
use crate::output::coverage::Origin;
use crate::output::decisions::{self, Decision};
use waitknot_load::files::{self, Manifests};
use waitknot_load::{self as load, Exclusions, Progress, without_repeats};

/// The `timeoutSeconds` of the shipped policies.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What the cluster holds; an object found there is sent as an update
    #[arg(long, value_name = "PATH")]
    context: Vec<PathBuf>,
    /// What is done with each object
    #[arg(long, value_enum, default_value_t)]
    operation: Operation,
    /// Run this policy module under wasmtime, instead of the same code natively
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// Write what was stored, removed and asked, in order, so that it can be replayed against a module
    #[arg(long, value_name = "FILE", hide = true)]
    transcript: Option<PathBuf>,
    #[command(flatten)]
    completeness: Completeness,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    presentation: Presentation,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Operation {
    /// Create it, or update it if the context holds it
    #[default]
    #[value(alias = "create", alias = "update")]
    Apply,
    /// Delete it
    Delete,
    /// Send it as Kubewarden's audit scanner does
    Audit,
}

struct NativeHost<'a>(&'a Callbacks);

impl admission::Host for NativeHost<'_> {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        self.0.call(operation, payload)
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let Configured { json: settings, exclusions, found, .. } =
        args.configuration.for_paths(&args.paths)?;
    // What the cluster holds is there, whether or not it is checked.
    let Manifests { objects: context, gaps: context_gaps } =
        read(&args.context, &args.namespace, &Exclusions::default())?;
    let Manifests { objects, mut gaps } = read(&args.paths, &args.namespace, &exclusions)?;
    if objects.is_empty() {
        return Err(load::nothing_in(&args.paths, gaps).into());
    }
    gaps = without_repeats(gaps.into_iter().chain(context_gaps));
    let policy = args.module.as_deref().map(|module| load_policy(module, &settings)).transpose()?;

    let store = Arc::new(MemoryStore::new());
    let mut transcript =
        args.transcript.as_deref().map(File::create).transpose().context("--transcript")?;
    let mut record = |step: &str, what: &dyn Display| match &mut transcript {
        Some(file) => {
            file.write_all(format!("{{\"{step}\":{what}}}\n").as_bytes()).context("--transcript")
        }
        None => Ok(()),
    };
    for object in context.iter().map(as_sent) {
        record("store", &object)?;
        store.insert(object)?;
    }
    let callbacks = Callbacks::new(store.clone(), Grants::Everything);
    let (mut decisions, progress) = (Vec::new(), Progress::of("Judging"));
    progress.add(objects.len());
    for (number, object) in objects.iter().enumerate() {
        let namespace = Some(object.namespace()).filter(|namespace| !namespace.is_empty());
        let old = store.object(object.group(), object.kind(), namespace, object.name());
        let request = request(number, object, old, args.operation);
        let payload = json!({"request": request, "settings": settings}).to_string();
        record("validate", &payload)?;
        let (allowed, message, warnings) = match &policy {
            Some(policy) => {
                let response = policy.validate(payload.as_bytes(), &callbacks);
                (response.accepted, response.message, response.warnings)
            }
            None => {
                let decision = admission::validate(payload.as_bytes(), &NativeHost(&callbacks));
                (decision.allowed, decision.message, decision.warnings)
            }
        };
        match args.operation {
            Operation::Apply if allowed => {
                record("store", &request["object"])?;
                store.insert(request["object"].clone())?;
            }
            Operation::Delete if allowed => {
                record(
                    "remove",
                    &json!([object.group(), object.kind(), namespace, object.name()]),
                )?;
                store.remove(object.group(), object.kind(), namespace, object.name());
            }
            _ => {}
        }
        // An audit that could not check is allowed with a message, and is no pass.
        if let Some(cause) =
            message.as_ref().filter(|_| allowed && args.operation == Operation::Audit)
        {
            gaps.push(Gap::new(GapKind::Unreadable, format!("{object} was not audited: {cause}")));
        }
        decisions.push(Decision { object, allowed, message, warnings });
        progress.step(object);
    }
    drop(progress);
    decisions::print(
        &decisions,
        &gaps,
        &Origin::of_settings(found.as_deref()),
        &args.presentation,
    )?;
    args.completeness.outcome(decisions.iter().any(|decision| !decision.allowed), &gaps)
}

fn read(paths: &[PathBuf], namespace: &str, exclusions: &Exclusions) -> Result<Manifests> {
    let (mut all, _shown) = (Manifests::default(), Progress::of("Reading"));
    for path in paths {
        let read = files::read(path, exclusions)?;
        all.objects.extend(read.objects.into_iter().map(|object| object.defaulted_to(namespace)));
        all.gaps.extend(read.gaps);
    }
    Ok(all)
}

fn load_policy(module: &Path, settings: &Value) -> Result<Policy> {
    let _shown = Progress::of("Compiling the module");
    let load = || -> Result<Policy> {
        let options =
            Options { deadline: DEADLINE, compilation: Compilation::Quick, ..Options::default() };
        let policy = Policy::new(&std::fs::read(module)?, options)?;
        policy.validate_settings(settings.to_string().as_bytes())?;
        Ok(policy)
    };
    load().with_context(|| module.display().to_string())
}

/// The object with the name and namespace that the API server would have filled in.
fn as_sent(object: &Object) -> Value {
    let mut json = object.json().clone();
    json["metadata"]["name"] = object.name().into();
    if !object.namespace().is_empty() {
        json["metadata"]["namespace"] = object.namespace().into();
    }
    json
}

fn request(number: usize, object: &Object, old: Option<Value>, operation: Operation) -> Value {
    let mut new = as_sent(object);
    if let Some(status) = old
        .as_ref()
        .map(|old| &old["status"])
        .filter(|status| !status.is_null() && new["status"].is_null())
    {
        new["status"] = status.clone();
    }
    let version = new["apiVersion"]
        .as_str()
        .and_then(|version| version.rsplit('/').next())
        .unwrap_or_default()
        .to_owned();
    let user =
        if operation == Operation::Audit { json!({}) } else { json!({"username": "waitknot"}) };
    let (verb, new, old) = match (operation, old) {
        (Operation::Apply, Some(old)) => ("UPDATE", Some(new), Some(old)),
        (Operation::Apply | Operation::Audit, _) => ("CREATE", Some(new), None),
        (Operation::Delete, old) => ("DELETE", None, old.or(Some(new))),
    };
    json!({
        "uid": format!("request-{number}"),
        "kind": {"group": object.group(), "version": version, "kind": object.kind()},
        "name": object.name(),
        "namespace": object.namespace(),
        "operation": verb,
        "userInfo": user,
        "object": new,
        "oldObject": old,
    })
}
