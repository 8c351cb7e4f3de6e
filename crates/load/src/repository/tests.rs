use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use super::{Options, load};
use waitknot_object::Json;
use waitknot_object::kinds::HELM_RELEASE;

// As a dependency, the end-to-end crate would bring wasmtime into this test program.
#[path = "../../../../e2e/src/skips.rs"]
mod skips;

/// No report shows these fields, so this looks at what was built.
#[test]
fn every_release_of_home_ops_gets_its_namespace_and_its_patched_in_retries() {
    let shared = std::env::var_os("WAITKNOT_SHARED").unwrap_or_else(|| "../shared".into());
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(shared)
        .join("corpus/gitops/home-ops");
    if !corpus.is_dir() || Command::new("kustomize").arg("version").output().is_err() {
        return skips::skip("it needs kustomize, and ../shared or $WAITKNOT_SHARED");
    }
    let options = Options::default();
    let contents =
        load(&[corpus], &options, &crate::Exclusions::default(), &HashSet::new()).unwrap();
    let [cluster] = &contents.parts[..] else { panic!("{} parts", contents.parts.len()) };
    let releases: Vec<_> =
        cluster.objects.iter().filter(|object| object.is(HELM_RELEASE)).collect();
    assert_eq!(releases.len(), 79);
    for release in releases {
        let file = release.locate("").file.unwrap();
        let is_in_its_namespace = file.contains(&format!("/apps/{}/", release.namespace()));
        assert!(
            is_in_its_namespace
                || (release.namespace(), release.name()) == ("dev", "forgejo-anubis"),
            "{release} in {file}"
        );
        assert_eq!(release.at("spec.install.strategy.name"), "RetryOnFailure", "{release}");
        assert_eq!(release.at("spec.upgrade.remediation.retries"), 2, "{release}");
    }
}
