//! Charts and remote bases that a build includes, and that were not read. Each is an object of a kind of our own, so
//! that it goes wherever the build's other objects go.

use serde_json::{Value, json};
use waitknot_object::{Id, Json, Object, kinds};

use super::release::{self, Chart, Run};
use super::suppliers;
use crate::catalog::{Catalog, resemblance};
use crate::kubernetes::readiness::Waiting;
use crate::model::{Model, ObjectIndex, Step};
use crate::text::without_logins;

/// A chart that a kustomization or another chart includes.
#[derive(Default)]
pub struct UnreadChart<'c> {
    /// As in its `Chart.yaml`.
    pub name: &'c str,
    /// A version or a range.
    pub version: Option<&'c str>,
    /// What its templates get as the name of the release.
    pub release_name: &'c str,
    /// Empty leaves it to the installer.
    pub namespace: &'c str,
    /// `None` if they are not all in view.
    pub values: Option<Value>,
    /// Its `crds/` folder is left out.
    pub skips_crds: bool,
}

impl UnreadChart<'_> {
    /// The object that stands for all of the chart's.
    pub fn to_object(&self) -> Object {
        let spec = json!({
            "version": self.version, "releaseName": self.release_name, "values": self.values,
            "skipsCrds": self.skips_crds,
        });
        package(Id::new(kinds::UNREAD_CHART, self.namespace, self.name), spec)
    }
}

/// The object that stands for the manifests at a URL.
pub fn remote_base(url: &str) -> Object {
    let url = without_logins(url);
    let url = url.split('?').next().unwrap_or_default();
    let place = url.split_once("://").map_or(url, |(_, place)| place);
    package(Id::new(kinds::REMOTE_BASE, "", place), json!({}))
}

/// Whether the manifests at a URL are CRDs or some software of the catalog's, and so hold no installer.
pub fn is_known_url(url: &str) -> bool {
    let catalog = Catalog::new(&[]);
    url.contains("crd")
        || url.contains("/releases/")
        || resemblance::group_in_file_name(url).is_some()
        || catalog.at_url(url).is_some()
}

fn package(id: Id, spec: Value) -> Object {
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    let json = json!({"apiVersion": format!("{}/v1", id.group), "kind": id.kind, "metadata": metadata, "spec": spec});
    let mut object = Object::stand_in(id, Value::Null);
    object.set_json(json);
    object
}

/// For those among an installer's objects.
pub(crate) fn add_members(
    model: &mut Model<'_>,
    installer: ObjectIndex,
    run: Run,
    waiting: Option<Waiting>,
) {
    let view = model.view;
    for &member in view.members(installer) {
        if kinds::is_package(view[member].id.kind()) {
            add(model, member, run, waiting);
        }
    }
}

/// For one that is applied by hand.
pub(crate) fn add_loose(model: &mut Model<'_>, package: ObjectIndex) {
    if model.view.installer(package).is_none() {
        let [exists, ready] = [Step::Exists, Step::Ready].map(|step| model.node(package, step));
        add(model, package, Run { hooked: ready, ..Run::between(exists, exists, ready) }, None);
    }
}

fn add(model: &mut Model<'_>, package: ObjectIndex, run: Run, waiting: Option<Waiting>) {
    let object = &model.view[package];
    // Its CRDs may come before anything that is in view.
    let run = Run { defined: run.started, ..run };
    if object.is(kinds::REMOTE_BASE) {
        return suppliers::add_url(model, run, model.view.cluster(package), object.name());
    }
    let chart = Chart {
        name: Some(object.name()),
        version: object.text("spec.version"),
        release_name: None,
        installed_as: object.text("spec.releaseName").unwrap_or_default(),
        is_patched: false,
        values: object.at("spec.values"),
        values_field: "spec.values".into(),
        has_unseen_values: object.at("spec.values").is_null(),
        overridden: Vec::new(),
        skips_crds: object.flag("spec.skipsCrds"),
    };
    release::add(model, package, &chart, run, waiting);
}
