//! The Secret in which Helm records a release, through the admission policy.
//!
//! JSON or gzip is the record itself. Other input is a manifest and then the files of a chart, so that a mutation need
//! not survive base64 to reach them.

#![no_main]

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use waitknot_fuzz::{Cluster, admit, catch_stack_overflows, files};

libfuzzer_sys::fuzz_target!(init: catch_stack_overflows(), |input: &[u8]| {
    let record = match input {
        [b'{', ..] | [0x1f, 0x8b, ..] => input.to_vec(),
        _ => record(input).to_string().into_bytes(),
    };
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": "sh.helm.release.v1.shop.v1", "namespace": "apps", "labels": {"owner": "helm"}},
        "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(record))},
    });
    let owner = json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "shop", "namespace": "apps"}, "spec": {},
    });
    // Every other input has an owner, which shows that Helm waits.
    admit("CREATE", &secret, &Value::Null, &Cluster(&[owner][..input.len() % 2]));
});

fn record(input: &[u8]) -> Value {
    let mut files = files(input, "manifest");
    let manifest = files.remove("manifest");
    let status =
        if files.remove("upgrade").is_some() { "pending-upgrade" } else { "pending-install" };
    let mut yaml = |path| waitknot::read_values(&files.remove(path)?, path).ok()?.pop();
    let (metadata, values, config) = (yaml("Chart.yaml"), yaml("values.yaml"), yaml("given.yaml"));
    let template = |(name, text): (&String, &String)| json!({"name": name, "data": BASE64_STANDARD.encode(text)});
    json!({
        "name": "shop", "namespace": "apps", "info": {"status": status}, "manifest": manifest, "config": config,
        "chart": {"metadata": metadata, "values": values, "templates": files.iter().map(template).collect::<Value>()},
    })
}
