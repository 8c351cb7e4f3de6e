//! A request and the cluster that it meets, through the admission policy.
//!
//! JSON is the payload itself, and is also tried as the host's every reply. Other input is a byte that picks an object,
//! and then the YAML of a cluster: that object is created, changed, left as it is, audited and deleted.

#![no_main]

use serde_json::{Value, json};
use waitknot::admission::{Host, validate};
use waitknot_fuzz::{Cluster, admit, catch_stack_overflows, check};

libfuzzer_sys::fuzz_target!(init: catch_stack_overflows(), |input: &[u8]| {
    match input {
        [] | [b'{', ..] => as_payload_and_reply(input),
        [choice, yaml @ ..] => {
            if let Ok(objects) = waitknot::read_values(&String::from_utf8_lossy(yaml), "") {
                as_cluster(objects, usize::from(*choice));
            }
        }
    }
});

struct Replying<'a>(&'a [u8]);

impl Host for Replying<'_> {
    fn call(&self, _: &str, _: &[u8]) -> Result<Vec<u8>, String> {
        if self.0.ends_with(b"!") {
            Err(String::from_utf8_lossy(self.0).into())
        } else {
            Ok(self.0.to_vec())
        }
    }
}

fn as_payload_and_reply(input: &[u8]) {
    check(&validate(input, &Cluster(&[])));
    let release = json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "cilium", "namespace": "tenant"}, "spec": {"dependsOn": [{"name": "coredns"}]},
    });
    admit("CREATE", &release, &Value::Null, &Replying(input));
}

fn as_cluster(mut objects: Vec<Value>, choice: usize) {
    let Some(position) = choice.checked_rem(objects.len()) else { return };
    let object = objects.remove(position);
    admit("CREATE", &object, &Value::Null, &Cluster(&objects));

    let bare = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": object["metadata"]});
    objects.push(bare.clone());
    admit("UPDATE", &object, &bare, &Cluster(&objects));

    objects.pop();
    objects.push(object.clone());
    let cluster = Cluster(&objects);
    admit("", &object, &Value::Null, &cluster);
    assert!(
        admit("UPDATE", &object, &object, &cluster).allowed,
        "an update that changes nothing was denied"
    );
    assert!(admit("DELETE", &Value::Null, &object, &cluster).allowed, "a delete was denied");
}
