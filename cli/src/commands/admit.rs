//! `waitknot admit`: plays the API server and Kubewarden for a set of files.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use waitknot::{Object, admission};
use waitknot_host::{Callbacks, Compilation, Grants, MemoryStore, Options, Policy};

use crate::options::{Configuration, Presentation};
use crate::output::decisions::{self, Decision};
use crate::{Outcome, output};
use waitknot_load::{self as load, files};

/// The `timeoutEvalSeconds` of the shipped policies.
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
    args.configuration.settings()?;
    let settings = args.configuration.json()?;
    let (context, objects) = (read(&args.context, &args.namespace)?, read(&args.paths, &args.namespace)?);
    ensure!(!objects.is_empty(), load::nothing_in(&args.paths));
    let policy = args.module.as_deref().map(|module| load_policy(module, &settings)).transpose()?;

    let store = Arc::new(MemoryStore::new());
    let mut transcript = args.transcript.as_deref().map(File::create).transpose().context("--transcript")?;
    let mut record = |step: &str, what: &dyn Display| match &mut transcript {
        Some(file) => file.write_all(format!("{{\"{step}\":{what}}}\n").as_bytes()).context("--transcript"),
        None => Ok(()),
    };
    for object in context.iter().map(as_sent) {
        record("store", &object)?;
        store.insert(object)?;
    }
    let callbacks = Callbacks::new(store.clone(), Grants::Everything);
    let mut decisions = Vec::new();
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
                record("remove", &json!([object.group(), object.kind(), namespace, object.name()]))?;
                store.remove(object.group(), object.kind(), namespace, object.name());
            }
            _ => {}
        }
        decisions.push(Decision { object, allowed, message, warnings });
    }
    decisions::print(&decisions, &args.presentation)?;
    Ok(Outcome::failed_if(decisions.iter().any(|decision| !decision.allowed)))
}

fn read(paths: &[PathBuf], namespace: &str) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for path in paths {
        let read = files::read(path)?;
        read.skipped.iter().for_each(|cause| output::complain("skipped", cause));
        objects.extend(read.objects.into_iter().map(|object| object.defaulted_to(namespace)));
    }
    Ok(objects)
}

fn load_policy(module: &Path, settings: &Value) -> Result<Policy> {
    let load = || -> Result<Policy> {
        let options = Options { deadline: DEADLINE, compilation: Compilation::Quick, ..Options::default() };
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
    if let Some(status) =
        old.as_ref().map(|old| &old["status"]).filter(|status| !status.is_null() && new["status"].is_null())
    {
        new["status"] = status.clone();
    }
    let version =
        new["apiVersion"].as_str().and_then(|version| version.rsplit('/').next()).unwrap_or_default().to_owned();
    let user = if operation == Operation::Audit { json!({}) } else { json!({"username": "waitknot"}) };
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
