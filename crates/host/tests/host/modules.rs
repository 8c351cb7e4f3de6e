use std::sync::Arc;
use std::time::Duration;

use waitknot_host::metadata::Metadata;
use waitknot_host::{Callbacks, Grants, MemoryStore, Options, Policy, Response};

/// A module that runs `body`, then gives `reply`.
fn module(body: &str, reply: &str) -> Vec<u8> {
    let length = reply.len();
    wat::parse_str(format!(
        r#"(module
            (import "wapc" "__guest_response" (func $respond (param i32 i32)))
            (memory (export "memory") 1)
            (global $used (mut i32) (i32.const 0))
            (data (i32.const 0) {reply:?})
            (func (export "__guest_call") (param i32 i32) (result i32)
                {body}
                (call $respond (i32.const 0) (i32.const {length}))
                (i32.const 1)))"#
    ))
    .unwrap()
}

fn accepting_after(body: &str, options: Options) -> Policy {
    Policy::new(&module(body, r#"{"accepted":true,"warnings":null}"#), options).unwrap()
}

fn validate(policy: &Policy) -> Response {
    policy.validate(b"{}", &Callbacks::new(Arc::new(MemoryStore::new()), Grants::Everything))
}

#[track_caller]
fn assert_failed(response: Response, text: &str) {
    assert_eq!((response.accepted, response.code), (false, Some(500)));
    assert!(
        response.message.as_ref().is_some_and(|message| message.contains(text)),
        "{response:?}"
    );
}

#[test]
fn every_request_gets_a_new_instance() {
    let trap_if_reused =
        "(if (global.get $used) (then unreachable)) (global.set $used (i32.const 1))";
    let policy = accepting_after(trap_if_reused, Options::default());
    assert!(validate(&policy).accepted);
    assert!(validate(&policy).accepted);
}

#[test]
fn a_module_that_never_ends_is_denied() {
    let options = Options { deadline: Duration::from_millis(1), ..Options::default() };
    assert_failed(
        validate(&accepting_after("(loop (br 0))", options)),
        "exceeded the allowed execution time",
    );
}

#[test]
fn traps_wild_pointers_and_bad_replies_are_denied() {
    assert_failed(validate(&accepting_after("unreachable", Options::default())), "unreachable");
    let wild = "(call $respond (i32.const -1) (i32.const -1))";
    assert_failed(validate(&accepting_after(wild, Options::default())), "out of bounds");
    assert_failed(
        validate(&Policy::new(&module("", "{}"), Options::default()).unwrap()),
        "invalid reply",
    );
}

#[test]
fn memory_is_capped() {
    let grow = "(if (i32.eq (memory.grow (i32.const 32)) (i32.const -1)) (then unreachable))";
    assert!(validate(&accepting_after(grow, Options::default())).accepted);
    let capped = Options { max_memory_bytes: 1 << 20, ..Options::default() };
    assert_failed(validate(&accepting_after(grow, capped)), "unreachable");
}

#[test]
fn a_module_that_is_cut_at_any_byte_has_no_metadata() {
    let metadata = Metadata::from_yaml("{rules: [], mutating: false}").unwrap();
    let whole = metadata.embed(&module("", r#""v1""#)).unwrap();
    assert!(Metadata::from_module(&whole).unwrap().is_some());
    for length in 0..whole.len() {
        assert!(!matches!(Metadata::from_module(&whole[..length]), Ok(Some(_))), "{length}");
    }
}

#[test]
fn what_is_not_a_policy_is_refused() {
    let whole = module("", "");
    let empty = wat::parse_str("(module)").unwrap();
    for (bytes, text) in [
        (&b"kind: Pod"[..], "not WebAssembly"),
        (&whole[..20], "cut short"),
        (&empty, "not export"),
    ] {
        let error = Policy::new(bytes, Options::default()).err().unwrap().to_string();
        assert!(error.contains(text), "{error}");
    }
}

#[test]
fn embedded_metadata_replaces_the_old_and_reads_back() {
    let bare = module("", r#""v1""#);
    assert_eq!(Metadata::from_module(&bare).unwrap(), None);
    let first = Metadata::from_yaml("rules: []\nmutating: true").unwrap().embed(&bare).unwrap();
    let second = Metadata::from_yaml("rules: []\nmutating: false").unwrap().embed(&first).unwrap();

    let metadata = Metadata::from_module(&second).unwrap().unwrap();
    assert_eq!((metadata.mutating, metadata.protocol_version.as_deref()), (false, Some("v1")));
    assert_eq!(Policy::new(&second, Options::default()).unwrap().protocol_version().unwrap(), "v1");
}

#[test]
fn bad_metadata_is_refused_by_name() {
    let rule = "rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [PATCH]}]";
    for (yaml, name) in [
        (format!("mutating: false\n{rule}"), "PATCH"),
        ("rules: []\nmutates: no".into(), "mutates"),
    ] {
        assert!(Metadata::from_yaml(&yaml).unwrap_err().to_string().contains(name));
    }
}
