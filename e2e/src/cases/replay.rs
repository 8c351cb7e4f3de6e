//! Sends the requests of a native `waitknot admit` to the admission module, which is compiled once for all cases.

use std::fs;
use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};
use waitknot_host::{Callbacks, Grants, MemoryStore, Options, Policy};

use crate::built;

static POLICY: LazyLock<Result<Policy>> = LazyLock::new(|| {
    Ok(Policy::new(&fs::read(built("waitknot-admission.wasm")?)?, Options::default())?)
});

/// One line of what `admit --transcript` writes.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Store(Value),
    Remove(String, String, Option<String>, String),
    Validate(Value),
}

/// Each decision as `[allowed, message, warnings]`.
pub(super) fn replay(transcript: &str) -> Result<Value> {
    let policy = POLICY.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    let store = Arc::new(MemoryStore::new());
    let callbacks = Callbacks::new(store.clone(), Grants::Everything);
    let mut decisions = Vec::new();
    for line in transcript.lines() {
        match serde_json::from_str(line)? {
            Step::Store(object) => drop(store.insert(object)?),
            Step::Remove(group, kind, namespace, name) => {
                drop(store.remove(&group, &kind, namespace.as_deref(), &name))
            }
            Step::Validate(payload) => {
                policy.validate_settings(payload["settings"].to_string().as_bytes())?;
                let response = policy.validate(payload.to_string().as_bytes(), &callbacks);
                decisions.push(json!([response.accepted, response.message, response.warnings]));
            }
        }
    }
    Ok(decisions.into())
}
