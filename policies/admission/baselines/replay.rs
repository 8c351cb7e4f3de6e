//! Makes the host calls that its settings list, and drops the replies.

mod guest;

use kubewarden_policy_sdk::wapc_guest::host_call;
use serde::Deserialize;

#[derive(Deserialize)]
struct Payload {
    settings: Settings,
}

#[derive(Deserialize)]
struct Settings {
    calls: Vec<(String, String)>,
}

fn work(payload: &[u8]) -> guest::Outcome {
    for (operation, query) in serde_json::from_slice::<Payload>(payload)?.settings.calls {
        // A get of what is absent fails, for the real module too.
        if let Err(error) = host_call("kubewarden", "kubernetes", &operation, query.as_bytes())
            && operation != "get_resource"
        {
            return Err(error);
        }
    }
    Ok(())
}
