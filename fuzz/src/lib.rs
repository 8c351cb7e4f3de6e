//! What the targets share: how bytes become files, a cluster to ask, and what every decision must satisfy.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use waitknot::Rule;
use waitknot::admission::{Decision, Host};

/// Gives libFuzzer's signal handler a stack of its own, without which it cannot save the input that overflows ours.
pub fn catch_stack_overflows() {
    let room = vec![0_u8; 256 << 10].leak();
    let stack = libc::stack_t { ss_sp: room.as_mut_ptr().cast(), ss_flags: 0, ss_size: room.len() };
    // SAFETY: the memory is never freed, and nothing else uses it.
    assert_eq!(unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) }, 0);
}

/// Text by path. A line `==> PATH` starts a file, and what comes before any such line is the file `first`.
pub fn files(input: &[u8], first: &str) -> BTreeMap<String, String> {
    let input = String::from_utf8_lossy(input);
    let mut parts = input.split("\n==> ");
    let unnamed = (first, parts.next().unwrap_or_default());
    let named = parts.map(|part| part.split_once('\n').unwrap_or((part, "")));
    [unnamed]
        .into_iter()
        .chain(named)
        .map(|(path, text)| (path.to_owned(), format!("{text}\n")))
        .collect()
}

/// What the preflight module does with these files.
pub fn preflight(files: &BTreeMap<String, String>) {
    check(&waitknot::preflight::validate(
        json!({"request": {"files": files}}).to_string().as_bytes(),
    ));
}

/// What the admission module does with this request.
pub fn admit(operation: &str, object: &Value, old: &Value, host: &dyn Host) -> Decision {
    let user = if operation.is_empty() { "" } else { "someone" };
    let request = json!({"operation": operation, "userInfo": {"username": user}, "object": object, "oldObject": old});
    let payload = json!({"request": request, "settings": {"clusterDomain": "cozy.local"}});
    let decision = waitknot::admission::validate(payload.to_string().as_bytes(), host);
    check(&decision);
    assert!(
        decision.warnings.concat().chars().count() <= 4096,
        "the API server would cut {decision:?}"
    );
    decision
}

pub fn check(decision: &Decision) {
    let names_a_rule =
        |message: &String| Rule::ALL.iter().any(|rule| message.contains(rule.name()));
    assert!(
        decision.allowed || decision.message.as_ref().is_some_and(names_a_rule),
        "{decision:?}"
    );
    assert!(
        !decision.warnings.concat().contains(char::is_control),
        "a header cannot hold {decision:?}"
    );
}

/// A cluster that holds these objects.
pub struct Cluster<'a>(pub &'a [Value]);

impl Host for Cluster<'_> {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        let query: Value = serde_json::from_slice(payload).expect("a host call is JSON");
        let mut found = self.0.iter().filter(|object| object["kind"] == query["kind"]);
        let reply = match operation {
            "get_resource" => {
                let object = found.find(|object| object["metadata"]["name"] == query["name"]);
                object.ok_or("Cannot find it named 'so'")?.clone()
            }
            "can_i" => json!({"allowed": true}),
            _ => json!({"items": found.collect::<Vec<_>>()}),
        };
        Ok(reply.to_string().into_bytes())
    }
}
