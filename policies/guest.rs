//! What both policy modules say to Kubewarden in the same way.

use kubewarden_policy_sdk::protocol_version_guest;
use kubewarden_policy_sdk::response::ValidationResponse;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use kubewarden_policy_sdk::wapc_guest::{CallResult, register_function};
use waitknot::Settings;

/// Registers the policy's operations. The host calls it once per instance.
#[expect(unsafe_code, reason = "the host finds this function by its unmangled name")]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", validate);
    register_function("validate_settings", validate_settings);
    register_function("protocol_version", protocol_version_guest);
}

fn validate(payload: &[u8]) -> CallResult {
    let decision = crate::decide(payload);
    Ok(serde_json::to_vec(&ValidationResponse {
        accepted: decision.allowed,
        code: decision.code(),
        message: decision.message,
        warnings: Some(decision.warnings).filter(|warnings| !warnings.is_empty()),
        mutated_object: None,
        audit_annotations: None,
    })?)
}

fn validate_settings(payload: &[u8]) -> CallResult {
    let message = Settings::from_json(payload).err().map(|error| error.to_string());
    Ok(serde_json::to_vec(&SettingsValidationResponse { valid: message.is_none(), message })?)
}
