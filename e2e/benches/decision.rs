//! What one decision costs against 1,000 stored HelmReleases, beside the cost of only fetching that context.

use std::cell::RefCell;
use std::fs;
use std::hint::black_box;
use std::sync::Arc;

use anyhow::{Result, ensure};
use criterion::Criterion;
use serde_json::{Value, json};
use waitknot::admission::{self, Host};
use waitknot_e2e::built;
use waitknot_e2e::releases::{payload, release};
use waitknot_host::{Callbacks, Compilation, Grants, MemoryStore, Options, Policy};

const RELEASES: usize = 1_000;
const RELEASE_BYTES: usize = 3_000;

/// Passes host calls on, and keeps them.
struct Recorder<'a> {
    callbacks: &'a Callbacks,
    calls: RefCell<Vec<(String, Vec<u8>)>>,
}

impl Host for Recorder<'_> {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        self.calls.borrow_mut().push((operation.to_owned(), payload.to_vec()));
        self.callbacks.call(operation, payload)
    }
}

/// One release of a binary tree of dependencies, whose root waits for `newcomer`. Values make up its size.
fn stored_release(index: usize) -> Value {
    let parent = index.checked_sub(1).map_or("newcomer".to_owned(), |index| format!("app-{}", index / 2));
    let mut release = release(&format!("app-{index}"), &[&parent]);
    release["status"] = json!({"conditions": [{"type": "Ready", "status": "False", "reason": "DependencyNotReady"}]});
    for component in 0.. {
        if release.to_string().len() >= RELEASE_BYTES {
            break;
        }
        release["spec"]["values"][format!("component{component}")] = json!({
            "image": {"repository": "example.org/app", "tag": "1.2.3"},
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        });
    }
    release
}

fn main() -> Result<()> {
    let store = Arc::new(MemoryStore::new());
    for index in 0..RELEASES {
        store.insert(stored_release(index))?;
    }
    let callbacks = Callbacks::new(store, Grants::Everything);
    let options = Options { compilation: Compilation::Optimized, ..Options::default() };
    let policy = Policy::new(&fs::read(built("waitknot-admission.wasm")?)?, options)?;
    let recorder = || Recorder { callbacks: &callbacks, calls: RefCell::default() };

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for (name, dependency, allowed) in [("allowed", "app-0", true), ("denied", "app-999", false)] {
        // The allowed request adds a leaf to the tree; the denied one closes a loop through its root.
        let object = release(if allowed { "leaf" } else { "newcomer" }, &[dependency]);
        let request = payload(&object, None, &json!({})).to_string().into_bytes();
        let first = recorder();
        ensure!(admission::validate(&request, &first).allowed == allowed, "wrong native decision for {name}");
        ensure!(policy.try_validate(&request, &callbacks)?.accepted == allowed, "wrong module decision for {name}");
        let calls = first.calls.into_inner();

        let mut group = criterion.benchmark_group(name);
        group.bench_function("only fetch and parse the context, natively", |bencher| {
            bencher.iter(|| {
                for reply in calls.iter().filter_map(|(operation, query)| callbacks.call(operation, query).ok()) {
                    black_box(serde_json::from_slice::<Value>(&reply).ok());
                }
            });
        });
        group.bench_function("decide natively", |bencher| bencher.iter(|| admission::validate(&request, &recorder())));
        group.bench_function("decide under wasmtime", |bencher| bencher.iter(|| policy.validate(&request, &callbacks)));
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
