//! Whether the name of some software suggests an API group.

/// Words that many groups and many names have, whoever made them.
const COMMON: &str = "api app apps base chart charts cloud cluster com config controller controllers core \
    crossplane deploy dev download github githubusercontent home https infra infrastructure install k8s kube \
    kubernetes main manifests master monitoring net network networking openshift operations operator operators \
    org pkg platform provider raw releases security service services sigs stack storage system upbound yaml";
const CLOUDS: [&str; 4] = ["aws", "azure", "gcp", "google"];
/// A shorter word is found inside others by chance.
const SHORTEST_INNER: usize = 6;

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| word.len() > 2 && !COMMON.split(' ').any(|common| common == *word))
}

pub(crate) fn suggests(name: &str, group: &str) -> bool {
    let joined = name.replace('-', "");
    words(group).any(|word| {
        words(name).any(|own| own == word)
            || (word.len() >= SHORTEST_INNER && joined.contains(word))
    })
}

/// The same for a chart, which may be named for a cloud only because it runs there.
pub(crate) fn chart_suggests(name: &str, group: &str) -> bool {
    let is_of_a_controller =
        ["operator", "controller", "crd"].iter().any(|word| name.contains(word));
    let own = name.split('-').filter(|word| is_of_a_controller || !CLOUDS.contains(word));
    suggests(&own.collect::<Vec<_>>().join("-"), group)
}

/// Whether a name says that it is of CRDs, and not of whose.
pub(crate) fn holds_any_crds(name: &str) -> bool {
    let last = name.rsplit('/').next().unwrap_or(name);
    last.contains("crd") && words(name).all(|word| word.starts_with("crd"))
}

/// The group in a file name such as `example.org_widgets.yaml`, which is how controller-gen names a CRD.
pub(crate) fn group_in_file_name(url: &str) -> Option<&str> {
    let (group, _) = url.rsplit('/').next()?.split_once('_')?;
    group.contains('.').then_some(group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cloud_in_a_chart_s_name_counts_only_for_a_controller() {
        assert!(chart_suggests("azure-service-operator", "network.azure.com"));
        assert!(!chart_suggests("azure-functions", "network.azure.com"));
    }

    #[test]
    fn only_a_distinctive_word_suggests_a_group() {
        assert!(suggests("k8s-acme-operator", "backup.acme.io"));
        assert!(suggests("widget-works", "widgetworks.example.org"));
        assert!(!suggests("storage-operator", "storage.operator.acme.io"));
        assert!(!suggests("placement", "acme.io"));
        assert!(holds_any_crds("cluster-crds") && !holds_any_crds("acme-crds"));
    }
}
