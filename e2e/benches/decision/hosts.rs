//! What the comparisons need of a host, and our own.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot::admission;
use waitknot_e2e::built;
use waitknot_e2e::releases::fleet;
use waitknot_host::{Callbacks, Compilation, Grants, MemoryStore, Options, Policy};

use crate::requests::{Baseline, Case, bystanders};

pub const MEMORY: usize = 128 << 20;

/// One request to one module, ready to be sent.
pub struct Run {
    pub baseline: Option<Baseline>,
    pub target: String,
    pub body: String,
}

pub trait Host {
    fn prepare(&self, case: &Case, baseline: Option<Baseline>) -> Run;

    /// The reply's message, or else its warnings.
    fn ask(&mut self, run: &Run) -> Result<String>;
}

pub fn module_path(name: &str) -> Result<PathBuf> {
    built(&if name == "admission" {
        "waitknot-admission.wasm".into()
    } else {
        format!("baselines/{name}.wasm")
    })
}

pub struct OwnHost {
    store: Arc<MemoryStore>,
    callbacks: Callbacks,
    modules: BTreeMap<&'static str, Policy>,
}

impl OwnHost {
    pub fn new() -> Result<Self> {
        let options = Options {
            compilation: Compilation::Optimized,
            max_memory_bytes: MEMORY,
            ..Options::default()
        };
        let compile = |name| Ok((name, Policy::new(&fs::read(module_path(name)?)?, options)?));
        let modules = ["admission", "accept", "decode", "replay"]
            .into_iter()
            .map(compile)
            .collect::<Result<_>>()?;
        let store = Arc::new(MemoryStore::new());
        Ok(Self { callbacks: Callbacks::new(store.clone(), Grants::Everything), store, modules })
    }

    pub fn grow(&mut self, size: usize) -> Result<()> {
        Ok(fleet(size)
            .chain(bystanders())
            .try_for_each(|object| self.store.insert(object).map(drop))?)
    }

    pub fn calls_for(&self, payload: &Value) -> Vec<(String, String)> {
        let recorder = Recorder { callbacks: &self.callbacks, calls: RefCell::default() };
        admission::validate(payload.to_string().as_bytes(), &recorder);
        recorder.calls.into_inner()
    }
}

impl Host for OwnHost {
    fn prepare(&self, case: &Case, baseline: Option<Baseline>) -> Run {
        let (module, settings) = case.module(baseline);
        Run {
            baseline,
            target: module.into(),
            body: json!({"request": case.request, "settings": settings}).to_string(),
        }
    }

    fn ask(&mut self, run: &Run) -> Result<String> {
        let reply = self.modules[&*run.target].validate(run.body.as_bytes(), &self.callbacks);
        Ok(reply.message.unwrap_or_else(|| reply.warnings.concat()))
    }
}

/// Passes host calls on, and keeps them.
struct Recorder<'a> {
    callbacks: &'a Callbacks,
    calls: RefCell<Vec<(String, String)>>,
}

impl admission::Host for Recorder<'_> {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        self.calls
            .borrow_mut()
            .push((operation.to_owned(), String::from_utf8_lossy(payload).into_owned()));
        self.callbacks.call(operation, payload)
    }
}
