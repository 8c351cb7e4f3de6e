//! Software that is to take kube-proxy's place, and calls the API server by an address that only it would make work.

use waitknot_object::Json;

use crate::catalog;
use crate::model::{Model, ObjectIndex};

/// Whether the input shows that the cluster which a release installs into is built without kube-proxy.
pub(super) fn is_absent(model: &Model<'_>, release: ObjectIndex) -> bool {
    let view = model.view;
    let (here, namespace) = (view.cluster(release), view[release].namespace());
    let Some(target) =
        view.installer_kind(release).and_then(|kind| kind.remote_cluster(&view[release]))
    else {
        return false;
    };
    let secret = target.rsplit('/').next().unwrap_or_default();
    model.catalog.entries().flat_map(|entry| &entry.clusters).any(|fact| {
        let name = secret.strip_suffix(&fact.secret_suffix).unwrap_or_default();
        view.named(here, (&fact.group, &fact.kind), namespace, name).into_iter().any(|cluster| {
            let plane = view[cluster].at(&fact.control_plane);
            let group = plane
                .text("apiGroup")
                .or(plane.text("apiVersion").map(waitknot_object::kinds::group_of));
            let (Some(group), Some(kind), Some(name)) =
                (group, plane.text("kind"), plane.text("name"))
            else {
                return false;
            };
            view.named(here, (group, kind), namespace, name).into_iter().any(|plane| {
                catalog::holds(&Default::default(), &fact.without_proxy, |path| {
                    Some(view[plane].at(path))
                }) == Some(false)
            })
        })
    })
}
