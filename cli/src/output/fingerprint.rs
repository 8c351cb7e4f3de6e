//! What a code host knows a finding by, from one run to the next.

use std::collections::HashMap;

use ring::digest::{SHA256, digest};
use waitknot::{Finding, Identity};

use super::place::Checkout;

const BYTES: usize = 16;

/// Numbers the findings that would otherwise share one.
#[derive(Default)]
pub(super) struct Fingerprints(HashMap<String, usize>);

impl Fingerprints {
    /// The same when lines move, files are renamed, the wording changes or more gets stuck behind the knot.
    pub fn next(&mut self, finding: &Finding, checkout: &Checkout) -> String {
        let cluster = finding.cluster.as_deref().map(|cluster| checkout.path(cluster).0);
        let knot = hashed(&Identity::of(finding).fingerprint_text(cluster.as_deref()));
        let occurrence = self.0.entry(knot.clone()).or_default();
        *occurrence += 1;
        format!("{knot}:{occurrence}")
    }
}

pub(super) fn hashed(text: &str) -> String {
    let hash = digest(&SHA256, text.as_bytes());
    hash.as_ref()[..BYTES].iter().map(|byte| format!("{byte:02x}")).collect()
}
