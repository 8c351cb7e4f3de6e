//! Helm's release Secrets.

use std::collections::BTreeMap;

use waitknot::Object;
use waitknot::tools::helm::revision;

/// The newest revision of each release.
pub fn latest<'r>(records: impl IntoIterator<Item = &'r Object>) -> Vec<&'r Object> {
    let mut oldest_first = Vec::from_iter(records);
    oldest_first.sort_by_key(|record| revision(record));
    let by_release: BTreeMap<_, _> = oldest_first
        .into_iter()
        .map(|record| ((record.namespace(), record.label("name")), record))
        .collect();
    by_release.into_values().collect()
}

/// The revisions that tell a release's state: the newest, and the one to roll back to.
pub fn telling(records: &[Object]) -> impl Iterator<Item = Object> {
    let deployed =
        latest(records.iter().filter(|record| record.label("status") == Some("deployed")));
    let by_id: BTreeMap<_, _> =
        latest(records).into_iter().chain(deployed).map(|record| (&record.id, record)).collect();
    by_id.into_values().cloned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn revisions_are_compared_as_numbers_within_a_release() {
        let record = |namespace: &str, version: &str| {
            let labels = json!({"name": "web", "version": version});
            let metadata =
                json!({"namespace": namespace, "name": format!("v{version}"), "labels": labels});
            Object::new(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}))
                .unwrap()
        };
        let records = [record("a", "10"), record("a", "9"), record("b", "1")];
        assert_eq!(
            latest(&records).into_iter().map(Object::name).collect::<Vec<_>>(),
            ["v10", "v1"]
        );
    }
}
