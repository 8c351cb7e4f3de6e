//! Makes a policy of the `work` that a baseline does before it accepts.

use kubewarden_policy_sdk::wapc_guest::register_function;
use kubewarden_policy_sdk::{accept_request, protocol_version_guest};

/// Registers the policy's operations.
#[expect(unsafe_code, reason = "the host finds this function by its unmangled name")]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", |payload| crate::work(payload).and_then(|()| accept_request()));
    register_function("validate_settings", |_| Ok(br#"{"valid":true}"#.into()));
    register_function("protocol_version", protocol_version_guest);
}

pub type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;
