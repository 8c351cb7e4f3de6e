//! Helm's release Secrets.

use std::collections::BTreeMap;

use waitknot::Object;
use waitknot_object::kinds;

/// Tells by metadata alone.
pub fn is_record(object: &Object) -> bool {
    object.is(kinds::SECRET) && object.label("owner") == Some("helm")
}

/// The newest revision of each release.
pub fn latest(records: &[Object]) -> Vec<&Object> {
    let mut oldest_first: Vec<&Object> = records.iter().collect();
    oldest_first.sort_by_key(|record| record.label("version").and_then(|version| version.parse::<u64>().ok()));
    let by_release: BTreeMap<_, _> =
        oldest_first.into_iter().map(|record| ((record.namespace(), record.label("name")), record)).collect();
    by_release.into_values().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn revisions_are_compared_as_numbers_within_a_release() {
        let record = |namespace: &str, version: &str| {
            let labels = json!({"name": "web", "version": version});
            let metadata = json!({"namespace": namespace, "name": format!("v{version}"), "labels": labels});
            Object::new(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})).unwrap()
        };
        let records = [record("a", "10"), record("a", "9"), record("b", "1")];
        assert_eq!(latest(&records).into_iter().map(Object::name).collect::<Vec<_>>(), ["v10", "v1"]);
    }
}
