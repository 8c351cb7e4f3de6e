//! Custom resources that the catalog knows: what reconciles them, and the Secrets that they become.

use serde_json::Value;
use waitknot_object::{FieldPath, Json, kinds};

use crate::catalog::{self, Need};
use crate::diagnostic::{Doubt, DoubtKind, Evidence};
use crate::model::{Cause, Certainty, Model, ObjectIndex, Purpose, Step, Wait};

const MAY_BE_SEEDED: &Doubt =
    &Doubt::new(DoubtKind::Intent, "someone may make the first copy of the Secret by hand");

pub(crate) fn add(model: &mut Model<'_>, position: ObjectIndex) {
    let view = model.view;
    let (object, cluster) = (&view[position], view.cluster(position));
    let Some(kind) = model.catalog.kind(object.id.kind()) else { return };
    // `Running` is as far as it gets without a controller: what it refers to is there.
    let (complete, ready) =
        (model.node(position, Step::Running), model.node(position, Step::Ready));
    let known = |cause, field: &str| {
        Wait::new(cause, Evidence::Catalog).at(position, FieldPath::parse(field))
    };
    model.need(
        ready,
        cluster,
        Need::Controller(kind.group.clone()),
        known(Cause::Needs(Purpose::BeReady), "kind"),
    );

    let certainty = Certainty::Sure(Evidence::Structural);
    kind.provides.iter().for_each(|need| model.provide(ready, cluster, need.clone(), certainty));
    // At admission, a stored one is listed only for its finalizers.
    if object.stored && !object.json()["spec"].is_object() {
        return;
    }

    if let Some(after) = &kind.after {
        let reference = object.at(&after.field);
        let other = (
            reference.text("group").unwrap_or(&kind.group),
            reference.text("kind").unwrap_or(&after.default_kind),
        );
        let name = reference.text("name").unwrap_or_default();
        let found = [
            view.named(cluster, other, object.namespace(), name),
            view.named(cluster, other, "", name),
        ]
        .concat();
        model.wait_for(complete, &found, Step::Exists, known(Cause::Refers, &after.field));
        model.wait_for(ready, &found, Step::Ready, known(Cause::Refers, &after.field));
    }

    for (namespace, name) in
        kind.logins.iter().flat_map(|field| secret_references(object.at(field)))
    {
        let secret = Need::object(kinds::SECRET, namespace.unwrap_or(object.namespace()), name);
        let wait =
            known(Cause::Needs(Purpose::BeReady), kind.logins.as_deref().unwrap_or_default());
        model.need(ready, cluster, secret, wait.doubted(Some(MAY_BE_SEEDED)));
    }

    let writes = catalog::holds(&Default::default(), &kind.no_secret, |path| Some(object.at(path)))
        != Some(false);
    let secret =
        if writes { kind.secret.iter().find_map(|field| object.text(field)) } else { None };
    let secret = secret.map(|name| Need::object(kinds::SECRET, object.namespace(), name));
    if let Some(need) = secret {
        model.provide(ready, cluster, need, certainty);
    }
}

/// The namespace and the name in each map whose key ends in `SecretRef`, or that is in one.
fn secret_references(root: &Value) -> Vec<(Option<&str>, &str)> {
    let (mut found, mut pending) = (Vec::new(), vec![(root, false)]);
    while let Some((value, is_reference)) = pending.pop() {
        found.extend(
            value.text("name").filter(|_| is_reference).map(|name| (value.text("namespace"), name)),
        );
        let inner = value.as_object().into_iter().flatten();
        pending.extend(inner.map(|(key, inner)| {
            (inner, is_reference || key.to_lowercase().ends_with("secretref"))
        }));
    }
    found
}
