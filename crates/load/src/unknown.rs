//! Installers that waitknot does not understand. What they install is not read, and the report says so.

use std::collections::BTreeMap;

use waitknot::{Gap, GapKind, Object};

use waitknot_object::Json;
use waitknot_object::kinds::CRD;

/// Kinds that install other objects, by group.
const KINDS: [(&str, &[&str]); 20] = [
    ("addons.cluster.x-k8s.io", &["ClusterResourceSet", "HelmChartProxy"]),
    ("config.projectsveltos.io", &["ClusterProfile", "Profile"]),
    ("configsync.gke.io", &["RepoSync", "RootSync"]),
    ("fleet.cattle.io", &["Bundle", "GitRepo", "HelmOp"]),
    ("gitops.kluctl.io", &["KluctlDeployment"]),
    ("helm.cattle.io", &["HelmChart"]),
    ("helm.crossplane.io", &["Release"]),
    ("helm.fluxcd.io", &["HelmRelease"]),
    ("helm.k0sproject.io", &["Chart"]),
    ("helm.m.crossplane.io", &["Release"]),
    ("infra.contrib.fluxcd.io", &["Terraform"]),
    ("kappctrl.k14s.io", &["App"]),
    ("kubernetes.crossplane.io", &["Object"]),
    ("kubernetes.m.crossplane.io", &["Object"]),
    ("olm.operatorframework.io", &["ClusterExtension"]),
    ("operators.coreos.com", &["Subscription"]),
    ("packaging.carvel.dev", &["PackageInstall"]),
    ("pulumi.com", &["Stack"]),
    ("templates.weave.works", &["GitOpsSet"]),
    ("work.open-cluster-management.io", &["ManifestWork"]),
];

/// Programs that install from a file, by how its name starts.
const FILES: [(&str, &str); 4] = [
    ("fleet.y", "Fleet"),
    ("Pulumi.y", "Pulumi"),
    ("skaffold.y", "Skaffold"),
    ("terragrunt.hcl", "Terragrunt"),
];

fn is_unknown(group: &str, kind: &str) -> bool {
    KINDS.iter().any(|(known, kinds)| *known == group && kinds.contains(&kind))
}

/// One for each such kind among the objects.
pub(crate) fn gaps(objects: &[Object]) -> Vec<Gap> {
    let mut by_kind: BTreeMap<(&str, &str), Vec<&Object>> = BTreeMap::new();
    for object in objects.iter().filter(|object| is_unknown(object.group(), object.kind())) {
        by_kind.entry(object.id.kind()).or_default().push(object);
    }
    let gap = |((group, _), found): ((&str, &str), Vec<&Object>)| {
        let others =
            if found.len() > 1 { format!(" and {} more", found.len() - 1) } else { String::new() };
        let message = format!(
            "{}{others} ({group}): what this kind of installer brings is not read",
            found[0]
        );
        Gap::new(GapKind::UnknownInstaller, message)
    };
    by_kind.into_iter().map(gap).collect()
}

/// A scan does not list such kinds, but it sees their CRDs.
pub fn gaps_of_cluster(objects: &[Object]) -> Vec<Gap> {
    let gap = |crd: &Object| {
        let (group, kind) = (crd.text("spec.group")?, crd.text("spec.names.kind")?);
        let message =
            format!("the cluster serves {kind} ({group}), a kind of installer that is not read");
        is_unknown(group, kind).then(|| Gap::new(GapKind::UnknownInstaller, message))
    };
    objects.iter().filter(|object| object.is(CRD)).filter_map(gap).collect()
}

/// The program that installs from a file of this name.
pub(crate) fn program_of(file_name: &str) -> Option<&'static str> {
    FILES.iter().find(|(start, _)| file_name.starts_with(start)).map(|(_, program)| *program)
}
