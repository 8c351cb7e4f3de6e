//! The record that Helm keeps of a release, in a Secret.

use std::collections::BTreeMap;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value;
use waitknot_object::{Json, Object, read_rendered};
use waitknot_skim::bulk;

use crate::formats::chart::{Budget, Chart};
use crate::model::Recorded;

/// A Secret holds 1 MiB, and real records inflate about tenfold.
const MOST_BYTES: usize = 16 << 20;
const TOO_LARGE: &str = "the release record inflates to more than 16 MiB";
/// Reading YAML is the slow part of a decision.
const MOST_MANIFEST_BYTES: usize = 8 << 20;
const MANIFEST_TOO_LARGE: &str = "the release's manifest is larger than 8 MiB";
/// For all the analyses of one decision.
const TEMPLATE_STEPS: usize = 3_000_000;
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 0x08];

pub(crate) struct Record {
    pub name: String,
    pub namespace: String,
    /// `info.status`, such as `pending-install`.
    pub status: String,
    /// The manifest and the hooks.
    pub objects: Vec<Object>,
    pub chart: Option<Chart>,
    pub chart_name: String,
    /// The chart's values under those that the user gave.
    pub values: Value,
}

impl Record {
    /// `secret` is the one that it was read from.
    pub(super) fn in_brief<'r>(&'r self, secret: &'r Object) -> Recorded<'r> {
        Recorded {
            name: &self.name,
            storage_namespace: secret.namespace(),
            chart: &self.chart_name,
            values: &self.values,
            is_upgrade: self.status == super::UPGRADE,
        }
    }
}

/// The fields that are read. Helm 3 and Helm 4 agree on them, and Go writes an empty list or map as null.
#[derive(Deserialize)]
struct Release {
    name: String,
    namespace: Option<String>,
    info: Info,
    chart: Option<StoredChart>,
    config: Option<Value>,
    manifest: Option<String>,
    hooks: Option<Vec<Hook>>,
}

#[derive(Deserialize)]
struct Info {
    status: String,
}

#[derive(Default, Deserialize)]
struct StoredChart {
    metadata: Option<Value>,
    templates: Option<Vec<Template>>,
    values: Option<Value>,
}

#[derive(Deserialize)]
struct Template {
    name: String,
    /// In base64.
    data: Option<String>,
}

#[derive(Deserialize)]
struct Hook {
    path: Option<String>,
    manifest: Option<String>,
}

/// An error says what is wrong, in words that quote nothing from the record.
pub(crate) fn read(secret: &Object) -> Result<Record, &'static str> {
    let release: Release = serde_json::from_slice(&unpack(secret)?)
        .map_err(|_| "the release record is not in Helm's format")?;
    let namespace = release
        .namespace
        .filter(|own| !own.is_empty())
        .unwrap_or_else(|| secret.namespace().to_owned());

    let stored = release.chart.unwrap_or_default();
    let metadata = stored.metadata.unwrap_or_default();
    let chart_name = metadata.text("name").unwrap_or_default().to_owned();
    let values = crate::formats::chart::coalesce(
        stored.values.unwrap_or_default(),
        &release.config.unwrap_or_default(),
    );
    let templates = stored.templates.map(decoded);
    let looking_up: Vec<&String> = templates
        .iter()
        .flat_map(BTreeMap::values)
        .filter(|text| text.contains("lookup"))
        .collect();
    let may_be_looked_up =
        |kind: &str| looking_up.iter().any(|text| text.contains(&format!("\"{kind}\"")));
    let (manifest, hooks) =
        (release.manifest.unwrap_or_default(), release.hooks.unwrap_or_default());
    // Only a container that calls the API makes a role's rules matter.
    let calls_the_api = hooks
        .iter()
        .filter_map(|hook| hook.manifest.as_ref())
        .chain([&manifest])
        .any(|text| text.contains("kubectl"));
    let is_read_in_full =
        |kind: &str| may_be_looked_up(kind) || (calls_the_api && kind.ends_with("Role"));
    let objects = objects(manifest, &hooks, &is_read_in_full)?;

    let chart =
        templates.map(|templates| {
            Chart::of(&chart_name, templates, metadata)
                .within(Budget::of(TEMPLATE_STEPS))
                .released_as(&release.name, &namespace, values.clone())
        });
    Ok(Record {
        name: release.name,
        namespace,
        status: release.info.status,
        objects,
        chart,
        chart_name,
        values,
    })
}

/// Kubernetes encodes the Secret's data, and Helm has encoded it once before.
fn unpack(secret: &Object) -> Result<Vec<u8>, &'static str> {
    const NOT_BASE64: &str = "the release record is not base64";
    let stored = secret.text("data.release").ok_or("the Secret holds no release record")?;
    let packed = STANDARD
        .decode(STANDARD.decode(stored).map_err(|_| NOT_BASE64)?)
        .map_err(|_| NOT_BASE64)?;
    let mut json = Vec::new();
    if packed.starts_with(&GZIP_MAGIC) {
        let mut inflating = GzDecoder::new(&packed[..]).take(MOST_BYTES as u64 + 1);
        inflating.read_to_end(&mut json).map_err(|_| "the release record is corrupt")?;
    } else {
        json = packed;
    }
    if json.len() > MOST_BYTES { Err(TOO_LARGE) } else { Ok(json) }
}

fn objects(
    mut manifest: String,
    hooks: &[Hook],
    is_read_in_full: &dyn Fn(&str) -> bool,
) -> Result<Vec<Object>, &'static str> {
    for hook in hooks {
        let path = hook.path.as_deref().and_then(|path| path.lines().next()).unwrap_or_default();
        manifest.extend([
            "\n---\n# Source: ",
            path,
            "\n",
            hook.manifest.as_deref().unwrap_or_default(),
        ]);
    }
    if manifest.len() > MOST_MANIFEST_BYTES {
        return Err(MANIFEST_TOO_LARGE);
    }
    // What was cut may have held an anchor.
    let objects = read_rendered(&bulk::without(&manifest, is_read_in_full), "")
        .or_else(|_| read_rendered(&manifest, ""))
        .map_err(|_| "the release's manifest is not valid YAML")?;
    // Lines of the manifest would mean nothing to the user, and a status in it was never observed.
    let from_template = |object: Object| {
        let template = object.template().unwrap_or_default().to_owned();
        let mut object = object.written_in(&template, []);
        object.stored = false;
        object
    };
    Ok(objects.into_iter().map(from_template).collect())
}

fn decoded(templates: Vec<Template>) -> BTreeMap<String, String> {
    let decode = |template: Template| {
        let bytes = STANDARD.decode(template.data?).ok()?;
        // The lossy conversion is much slower, and rarely needed.
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Some((template.name, text))
    };
    templates.into_iter().filter_map(decode).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use serde_json::json;

    use super::*;

    fn secret(packed: &[u8]) -> Object {
        let data = json!({"release": STANDARD.encode(STANDARD.encode(packed))});
        let metadata = json!({"name": "sh.helm.release.v1.shop.v1", "namespace": "web"});
        Object::new(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}),
        )
        .unwrap()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn release() -> Vec<u8> {
        let map =
            |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}");
        let chart = json!({
            "metadata": {"name": "store"},
            "templates": [{"name": "templates/map.yaml", "data": STANDARD.encode("text")}],
            "values": {"db": {"host": "a", "port": 1, "tls": true}},
            "files": null,
        });
        let release = json!({
            "name": "shop",
            "info": {"status": "pending-install"},
            "chart": chart,
            "config": {"db": {"host": "b", "tls": null}},
            "manifest": format!("---\n# Source: store/templates/map.yaml\n{}", map("main")),
            "hooks": [{"path": "store/templates/hook.yaml", "manifest": map("hook")}],
        });
        release.to_string().into_bytes()
    }

    #[test]
    fn reads_a_record_whether_or_not_it_is_compressed() {
        for packed in [release(), gzip(&release())] {
            let record = read(&secret(&packed)).unwrap();
            assert_eq!(
                [record.name, record.namespace, record.status],
                ["shop", "web", "pending-install"]
            );
            let objects: Vec<_> = record
                .objects
                .iter()
                .map(|found| (found.name(), found.template().unwrap()))
                .collect();
            assert_eq!(
                objects,
                [("main", "store/templates/map.yaml"), ("hook", "store/templates/hook.yaml")]
            );
            assert_eq!(record.values, json!({"db": {"host": "b", "port": 1}}));
            assert_eq!(record.chart.unwrap().name(), "store");
        }
    }

    #[test]
    fn every_cut_of_a_record_is_an_error() {
        for whole in [release(), gzip(&release())] {
            assert!((0..whole.len()).all(|length| read(&secret(&whole[..length])).is_err()));
        }
    }

    #[test]
    fn a_record_stops_inflating_at_the_limit() {
        assert_eq!(read(&secret(&gzip(&vec![b' '; MOST_BYTES + 1]))).err(), Some(TOO_LARGE));
    }
}
