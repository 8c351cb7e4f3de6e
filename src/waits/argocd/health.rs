//! Which kinds have a health check in this Argo CD.

use crate::object::{Json, Object, kinds};
use crate::waits::view::View;

/// Whether `argocd-cm` in the input gives the kind a health check of its own.
pub(in crate::waits) fn is_customised(view: &View, object: &Object) -> bool {
    let name = |separator| match object.group() {
        "" => object.kind().to_owned(),
        group => format!("{group}{separator}{}", object.kind()),
    };
    let customises = |config: &Object| {
        let in_one_key = config.at("data")["resource.customizations"].as_str().unwrap_or_default();
        !config.at("data")[format!("resource.customizations.health.{}", name('_'))].is_null()
            || (in_one_key.contains("health.lua") && in_one_key.lines().any(|line| line.trim_end() == name('/') + ":"))
    };
    view.namesakes(kinds::CONFIG_MAP, "argocd-cm").map(|config| &view[config]).any(customises)
}
