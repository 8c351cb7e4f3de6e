//! The kinds that a cluster is sure to serve when a release is installed. A chart can ask for them.

use std::collections::BTreeSet;

use waitknot::Object;
use waitknot_object::kinds::CRD;
use waitknot_object::{Id, Json};

use crate::repository::cluster::Cluster;

/// As `group/version` and `group/version/Kind`. A CRD that only may come first is left out.
pub fn before(cluster: &Cluster<'_>, release: &Object) -> Vec<String> {
    let (mut earlier, mut pending) = (BTreeSet::new(), vec![release]);
    while let Some(installer) = pending.pop() {
        let dependencies = installer.items("spec.dependsOn").iter().map(|dependency| {
            let namespace = dependency.text("namespace").unwrap_or(installer.namespace());
            Id::new(installer.id.kind(), namespace, dependency.text("name").unwrap_or_default())
        });
        // A Kustomization applies its CRDs before its releases.
        for id in dependencies.chain(installer.installer.as_deref().cloned()) {
            if earlier.insert(id.clone()) {
                pending.extend(cluster.find(&id));
            }
        }
    }
    let is_earlier = |crd: &&Object| {
        crd.installer.as_deref().is_none_or(|installer| earlier.contains(installer))
    };
    let mut served = BTreeSet::new();
    for crd in cluster.of_kind(CRD).filter(is_earlier) {
        let Some((group, kind)) = crd.defined_kind() else { continue };
        for version in crd.items("spec.versions").iter().filter_map(|version| version.text("name"))
        {
            served.extend([format!("{group}/{version}"), format!("{group}/{version}/{kind}")]);
        }
    }
    served.into_iter().collect()
}
