//! The admission policy as Kubewarden loads it: waPC around [`waitknot::admission`].

#[path = "../../guest.rs"]
mod guest;

use kubewarden_policy_sdk::wapc_guest::host_call;
use waitknot::admission::{self, Decision, Host};

struct Kubewarden;

impl Host for Kubewarden {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        host_call("kubewarden", "kubernetes", operation, payload).map_err(|error| {
            // Without waPC's prefix, a warning reads the same here as in a native run.
            let text = error.to_string();
            text.strip_prefix("Host error: ").unwrap_or(&text).to_owned()
        })
    }
}

fn decide(payload: &[u8]) -> Decision {
    admission::validate(payload, &Kubewarden)
}
