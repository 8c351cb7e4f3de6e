//! The variables that Argo CD fills in before it runs a tool.

use serde_json::Value;
use waitknot::Object;
use waitknot_object::Json;

use crate::repository::edits::map_strings;

/// Where it does.
const FIELDS: [&str; 3] = ["/helm/parameters", "/helm/valueFiles", "/kustomize/images"];

/// The source, with those filled in that the Application shows. The commit is not among them.
pub fn filled(application: &Object, source: &Value) -> Value {
    // The longer of two names that start alike comes first.
    let known = [
        ("NAMESPACE", application.text("spec.destination.namespace")),
        ("NAME", Some(application.name())),
        ("PROJECT_NAME", application.text("spec.project")),
        ("SOURCE_PATH", source.text("path")),
        ("SOURCE_REPO_URL", source.text("repoURL")),
        ("SOURCE_TARGET_REVISION", source.text("targetRevision")),
    ];
    let fill = |text: &str| {
        let filled = known.iter().fold(text.to_owned(), |text, (name, value)| {
            let value = value.unwrap_or_default();
            text.replace(&format!("${{ARGOCD_APP_{name}}}"), value)
                .replace(&format!("$ARGOCD_APP_{name}"), value)
        });
        Value::String(filled)
    };
    let mut filled = source.clone();
    for field in FIELDS {
        filled.pointer_mut(field).into_iter().for_each(|value| *value = map_strings(value, &fill));
    }
    filled
}
