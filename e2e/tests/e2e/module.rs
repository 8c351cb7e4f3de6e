//! The annotated admission module under wasmtime.

pub(crate) mod damage;
mod properties;

use std::fs;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde_json::{Value, json};
use waitknot::Settings;
use waitknot_e2e::built;
use waitknot_e2e::releases::{GROUP, fleet_reference, fleet_release, payload, release};
use waitknot_host::metadata::Metadata;
use waitknot_host::{
    Callbacks, Compilation, Error, Fault, Grants, MemoryStore, Options, Policy, Response,
};

static WASM: LazyLock<Vec<u8>> =
    LazyLock::new(|| fs::read(built("waitknot-admission.wasm").unwrap()).unwrap());
/// Compiled as Kubewarden does, so that it has the same stack.
static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    Policy::new(&WASM, Options { compilation: Compilation::Optimized, ..Options::default() })
        .unwrap()
});

fn metadata() -> Metadata {
    Metadata::from_module(&WASM).unwrap().expect("the module is annotated")
}

/// A cluster in which `database` waits for `web`.
fn half_a_loop() -> Arc<MemoryStore> {
    let store = Arc::new(MemoryStore::new());
    store.insert(release("database", &["web"])).unwrap();
    store
}

fn other_half() -> Value {
    release("web", &["database"])
}

/// Fails on a trap, which `validate` would pass off as a denial.
fn judge(payload: &Value, callbacks: &Callbacks) -> Response {
    POLICY
        .try_validate(payload.to_string().as_bytes(), callbacks)
        .unwrap_or_else(|error| panic!("{error}: {:.4000}", payload.to_string()))
}

fn close_the_loop(callbacks: &Callbacks, settings: &Value) -> Response {
    judge(&payload(&other_half(), None, settings), callbacks)
}

#[track_caller]
fn assert_denied(response: &Response) {
    let message = response.message.as_deref().unwrap_or_default();
    let explains = ["wait-cycle", "web", "database"].iter().all(|word| message.contains(word));
    assert!(!response.accepted && explains, "{response:?}");
}

#[track_caller]
fn assert_allowed_unchecked(response: &Response) {
    assert!(
        response.accepted && response.warnings.iter().any(|text| text.contains("helmreleases")),
        "{response:?}"
    );
}

#[test]
fn a_loop_is_denied_with_the_grants_that_the_metadata_asks_for() {
    let response = close_the_loop(&Callbacks::new(half_a_loop(), metadata().grants()), &json!({}));
    assert_denied(&response);
    // Monitor mode drops the message and keeps the warnings.
    assert!(response.warnings.iter().any(|text| text.contains("wait-cycle")), "{response:?}");
}

#[test]
fn context_that_is_forbidden_absent_or_malformed_allows_and_warns() {
    for settings in
        [json!({}), json!({"serviceAccount": "system:serviceaccount:kubewarden:policy-server"})]
    {
        for fault in [Fault::Forbidden, Fault::Unserved, Fault::Malformed] {
            let store = half_a_loop();
            let callbacks = Callbacks::new(store.clone(), Grants::Everything);
            assert_denied(&close_the_loop(&callbacks, &settings));
            store.set_fault(GROUP, "HelmRelease", Some(fault));
            println!("{fault:?} with {settings}");
            assert_allowed_unchecked(&close_the_loop(&callbacks, &settings));
        }
    }
}

#[test]
fn context_that_is_not_granted_allows_and_warns() {
    assert_denied(&close_the_loop(&Callbacks::new(half_a_loop(), Grants::Everything), &json!({})));
    let nothing = Grants::Only(Default::default());
    assert_allowed_unchecked(&close_the_loop(&Callbacks::new(half_a_loop(), nothing), &json!({})));
}

#[test]
fn garbage_is_allowed() {
    let callbacks = Callbacks::new(half_a_loop(), Grants::Everything);
    let (deep, whole) = ("[".repeat(100_000), payload(&other_half(), None, &json!({})).to_string());
    let texts = ["", "null", "[]", "{}", r#"{"request":7}"#, &deep, &whole[..whole.len() / 2]];
    for garbage in texts.iter().map(|text| text.as_bytes()).chain([&b"\xff\xfe\0"[..]]) {
        let response = POLICY.validate(garbage, &callbacks);
        assert!(response.accepted, "{:.80}: {response:?}", String::from_utf8_lossy(garbage));
    }
}

#[test]
fn a_wrong_value_in_any_field_never_traps() {
    let callbacks = Callbacks::new(half_a_loop(), Grants::Everything);
    let whole = payload(&other_half(), Some(&release("web", &[])), &json!({}));
    for pointer in pointers(&whole) {
        for wrong in
            [json!(null), json!(-1e300), json!(""), json!("é/${"), json!([[]]), json!({"": {}})]
        {
            let mut damaged = whole.clone();
            *damaged.pointer_mut(&pointer).unwrap() = wrong;
            let response = judge(&damaged, &callbacks);
            let names_a_rule =
                response.message.as_ref().is_some_and(|message| message.contains("wait-cycle"));
            // Without a user the request is an audit, which is denied for warnings too.
            assert!(
                response.accepted || names_a_rule || pointer.contains("userInfo"),
                "{pointer}: {response:?}"
            );
        }
    }
}

/// The JSON pointer of every value in a document.
fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    let below = children
        .iter()
        .flat_map(|(key, child)| pointers(child).into_iter().map(move |p| format!("/{key}{p}")));
    below.chain([String::new()]).collect()
}

#[test]
fn status_and_finalizer_updates_make_no_host_call() {
    let callbacks = Callbacks::new(half_a_loop(), Grants::Everything);
    let stuck = other_half();
    let (mut with_status, mut with_finalizer) = (stuck.clone(), stuck.clone());
    with_status["status"] = json!({"conditions": [{"type": "Ready", "status": "False"}]});
    with_finalizer["metadata"]["finalizers"] = json!(["finalizers.fluxcd.io"]);
    for (new, old) in [(&with_status, &stuck), (&with_finalizer, &stuck), (&stuck, &with_finalizer)]
    {
        assert!(judge(&payload(new, Some(old), &json!({})), &callbacks).accepted);
    }
    assert_eq!(callbacks.calls(), 0);

    assert_denied(&judge(&payload(&stuck, Some(&release("web", &[])), &json!({})), &callbacks));
    assert_ne!(callbacks.calls(), 0);
}

#[test]
fn bad_settings_are_refused_by_name() {
    POLICY.validate_settings(b"{}").unwrap();
    POLICY.validate_settings(br#"{"clusterDomain": "cluster.local"}"#).unwrap();
    for (key, value) in
        [("clusterDomian", json!("cluster.local")), ("redactOtherNamespaces", json!("perhaps"))]
    {
        let outcome = POLICY.validate_settings(json!({key: value}).to_string().as_bytes());
        assert!(
            matches!(&outcome, Err(Error::Settings(message)) if message.contains(key)),
            "{key}: {outcome:?}"
        );
    }
}

#[test]
fn the_embedded_metadata_describes_the_policy() {
    let metadata = metadata();
    assert_eq!(metadata.protocol_version.as_deref(), Some("v1"));
    assert_eq!(metadata.annotations["io.kubewarden.policy.version"], env!("CARGO_PKG_VERSION"));
    assert!(!metadata.mutating);

    let resources: Vec<&str> =
        metadata.rules.iter().flat_map(|rule| &rule.resources).map(String::as_str).collect();
    assert!(resources.contains(&"helmreleases"));
    // A policy in the way of pods or leases could itself stop a cluster from starting.
    assert!(!["pods", "leases", "*"].iter().any(|resource| resources.contains(resource)));
}

#[test]
fn the_metadata_asks_for_exactly_the_kinds_that_the_policy_reads() {
    let queries = waitknot::admission::queries(&Settings::from_json(b"{}").unwrap());
    let read = Grants::only(
        queries.iter().map(|query| (query.api_version.to_string(), query.kind.to_string())),
    );
    assert_eq!(metadata().grants(), read);
}

#[test]
fn no_field_mask_falls_into_a_trap_of_the_host() {
    let entry = json!({"name": "mine", "components": [{"when": {"a": "*", "a.b": true}}]});
    let settings = Settings::from_json(json!({"catalog": [entry]}).to_string().as_bytes()).unwrap();
    for query in waitknot::admission::queries(&settings) {
        let masks = &query.field_masks;
        assert!(!masks.is_empty(), "without a mask, the host keeps all of a {}", query.kind);
        for mask in masks {
            assert!(
                !mask.contains(['*', '\\']) && !mask.split('.').any(str::is_empty),
                "{mask} is no plain path"
            );
            let inner = masks.iter().find(|other| other.starts_with(&format!("{mask}.")));
            assert_eq!(inner, None, "the host would keep only that of {mask}");
        }
    }
}

#[test]
fn warnings_stay_whole_in_the_api_servers_headers() {
    let store = Arc::new(MemoryStore::new());
    let names: Vec<String> =
        (0..300).map(|index| format!("{index}-with-a-long-name\n-{}", "x".repeat(40))).collect();
    for (name, next) in names.iter().zip(names.iter().skip(1)) {
        store.insert(release(name, &[next])).unwrap();
    }
    let closing = payload(&release(&names[299], &[&names[0]]), None, &json!({}));
    let response = judge(&closing, &Callbacks::new(store, Grants::Everything));
    assert!(!response.accepted && !response.warnings.is_empty(), "{response:?}");
    // Beyond this total, the API server cuts each warning to 256 characters.
    assert!(response.warnings.concat().chars().count() <= 4096);
    assert!(!response.warnings.concat().contains(char::is_control));
}

#[test]
fn the_module_is_under_three_megabytes() {
    assert!(WASM.len() < 3_000_000, "{} bytes", WASM.len());
}

#[test]
fn ten_thousand_releases_are_judged_within_128_mib() {
    let store = Arc::new(MemoryStore::new());
    (0..10_000).for_each(|index| drop(store.insert(fleet_release(index)).unwrap()));
    let mut database = release("database", &["web"]);
    database["spec"]["dependsOn"].as_array_mut().unwrap().push(fleet_reference(9_999));
    store.insert(database).unwrap();
    // All the others wait for the first.
    let (first, mut knotted) = (fleet_release(0), fleet_release(0));
    knotted["spec"]["dependsOn"] = json!([fleet_reference(9_999)]);

    let options = Options {
        max_memory_bytes: 128 << 20,
        deadline: Duration::from_secs(600),
        ..Options::default()
    };
    let (policy, callbacks) =
        (Policy::new(&WASM, options).unwrap(), Callbacks::new(store, Grants::Everything));
    let judge = |new: &Value, old: Option<&Value>| {
        policy.try_validate(payload(new, old, &json!({})).to_string().as_bytes(), &callbacks)
    };
    assert_denied(&judge(&other_half(), None).unwrap());
    let widest = judge(&knotted, Some(&first)).unwrap();
    assert!(widest.warnings[0].starts_with("warning[wait-cycle]"), "{widest:?}");
}
