//! Kubernetes objects, the fields of them that the analysis reads, and where they were written.

mod body;
mod conditions;
mod document;
mod doubled;
pub(crate) mod json;
pub(crate) mod kinds;
mod lines;
mod packed;
pub(crate) mod pod;
mod read;
mod scalar;
pub(crate) mod script;
pub(crate) mod selector;
mod syntax;
mod tokens;
pub(crate) mod webhook;

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

pub use doubled::DoubledKey;
pub(crate) use json::Json;
pub use read::{read_objects, read_values};

use crate::report::Location;
use body::Body;
use read::Origin;

/// What tells one object from another. The order of the fields keeps a kind, and a namespace in it, together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Id {
    pub fn new((group, kind): kinds::Kind<'_>, namespace: &str, name: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub fn kind(&self) -> kinds::Kind<'_> {
        (&self.group, &self.kind)
    }

    pub fn is_any(&self, kinds: &[kinds::Kind<'_>]) -> bool {
        kinds.contains(&self.kind())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = kinds::spoken(self.kind());
        match self.namespace.as_str() {
            // An address such as `module.a.helm_release.b` says what it is.
            _ if self.group == kinds::TERRAFORM_GROUP => f.write_str(&self.name),
            "" => write!(f, "{kind} {}", self.name),
            namespace => write!(f, "{kind} {namespace}/{}", self.name),
        }
    }
}

/// One Kubernetes object. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Object {
    pub(crate) id: Arc<Id>,
    pub(crate) json: Arc<Body>,
    origin: Option<Arc<Origin>>,
    /// The installer that applies it, when more is known than its labels say.
    pub(crate) installer: Option<Arc<Id>>,
    /// It exists in a cluster now.
    pub(crate) stored: bool,
}

impl Object {
    /// The object that `json` describes, unless it lacks `apiVersion`, `kind` or a name.
    /// One that carries a status or a `resourceVersion` is taken to exist in a cluster.
    pub fn new(json: Value) -> Option<Self> {
        Self::of_body(json.into())
    }

    fn of_body(json: Body) -> Option<Self> {
        let kind = (kinds::group_of(json.text("apiVersion")?), json.text("kind")?);
        let name = json::scalar(json.at("metadata.name")).filter(|name| !name.is_empty());
        let name = name.or_else(|| json.text("metadata.generateName").map(str::to_owned))?;
        let namespace = json::scalar(json.at("metadata.namespace")).unwrap_or_default();
        let id = Arc::new(Id::new(kind, &namespace, &name));
        let stored = json.text("metadata.resourceVersion").is_some() || says_something(json.at("status"));
        Some(Self { id, json: Arc::new(json), origin: None, installer: None, stored })
    }

    /// Stands for a run of Helm that no HelmRelease describes. Its objects say so with [`Object::applied_by`].
    pub fn helm_release(name: &str, namespace: &str) -> Self {
        Self::stand_in(Id::new(kinds::HELM_RUN, namespace, name), serde_json::json!({}))
    }

    /// An installer that is no Kubernetes object, such as a run of `helm install`.
    pub(crate) fn stand_in(id: Id, spec: Value) -> Self {
        let json = Arc::new(serde_json::json!({ "spec": spec }).into());
        Self { id: Arc::new(id), json, origin: None, installer: None, stored: false }
    }

    /// The object as it was read.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The field at a dotted path such as `spec.chart`, or null. Unlike [`Self::json`], it unpacks nothing else.
    pub fn field(&self, path: &str) -> &Value {
        self.json.at(path)
    }

    /// Its API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        &self.id.group
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        &self.id.kind
    }

    /// Its namespace, or the empty string.
    pub fn namespace(&self) -> &str {
        &self.id.namespace
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.id.name
    }

    /// Says which HelmRelease, Kustomization, Application or Helm release applies this object.
    #[must_use]
    pub fn applied_by(mut self, installer: &Object) -> Self {
        self.installer = Some(installer.id.clone());
        self
    }

    /// Takes its file and lines from the object that it was built from. `template` stays its own.
    #[must_use]
    pub fn written_as(mut self, source: &Object) -> Self {
        let template = self.origin.as_ref().and_then(|origin| origin.template.clone());
        self.origin = source.origin.as_deref().map(|origin| Arc::new(Origin { template, ..origin.clone() }));
        self
    }

    /// Says where it was written. `lines` gives the lines of fields such as `spec.dependsOn[0]`, and under `""` its own.
    #[must_use]
    pub fn written_in<'f>(mut self, file: &str, lines: impl IntoIterator<Item = (&'f str, u64)>) -> Self {
        let template = self.origin.as_ref().and_then(|origin| origin.template.clone());
        self.origin = Some(Arc::new(Origin { file: file.into(), lines: lines.into_iter().collect(), template }));
        self
    }

    /// Puts an object of a namespaced kind that names no namespace into this one.
    #[must_use]
    pub fn defaulted_to(mut self, namespace: &str) -> Self {
        if self.namespace().is_empty() && !kinds::is_cluster_scoped(self.id.kind()) {
            Arc::make_mut(&mut self.id).namespace = namespace.to_owned();
        }
        self
    }

    /// Frees what was read to tell which object it is.
    fn shrink(&mut self) {
        Arc::<Body>::make_mut(&mut self.json).shrink();
    }

    /// Its content, to be edited. Its identity stays.
    pub(crate) fn json_mut(&mut self) -> &mut Value {
        Arc::<Body>::make_mut(&mut self.json)
    }

    /// Gives it other content under the same identity.
    pub(crate) fn set_json(&mut self, json: Value) {
        self.json = Arc::new(json.into());
    }

    pub(crate) fn is(&self, kind: kinds::Kind<'_>) -> bool {
        self.id.kind() == kind
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.json.in_metadata("labels", key).as_str()
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.json.in_metadata("annotations", key).as_str()
    }

    /// The words of a comma-separated annotation.
    pub(crate) fn annotation_list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.annotation(key).unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty())
    }

    /// Whether Helm leaves it behind when its release is uninstalled, or no longer holds it.
    pub(crate) fn is_kept_by_helm(&self) -> bool {
        self.annotation("helm.sh/resource-policy").is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
    }

    /// The group and kind that a CRD defines.
    pub(crate) fn defined_kind(&self) -> Option<kinds::Kind<'_>> {
        self.is(kinds::CRD).then(|| self.text("spec.group").zip(self.text("spec.names.kind")))?
    }

    /// How many pods a workload asks for.
    pub(crate) fn replicas(&self) -> i64 {
        self.int("spec.replicas").unwrap_or(1)
    }

    /// The status condition of this type, if it is `True`.
    pub(crate) fn condition(&self, kind: &str) -> Option<&Value> {
        self.items("status.conditions").iter().find(|found| found["type"] == kind && found["status"] == "True")
    }

    /// The file of its chart that Helm says it rendered this object from, such as `app/templates/job.yaml`.
    pub fn template(&self) -> Option<&str> {
        self.origin.as_ref()?.template.as_deref()
    }

    /// Where `field` was written, or else the nearest field around it.
    pub fn locate(&self, field: &str) -> Location {
        Location {
            file: self.origin.as_ref().map(|origin| origin.file.to_string()),
            line: self.origin.as_ref().and_then(|origin| origin.lines.of(field)),
            field: (!field.is_empty()).then(|| field.to_owned()),
        }
    }
}

impl Json for Object {
    fn at(&self, path: &str) -> &Value {
        self.field(path)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

/// Generators leave skeletons such as `status: {loadBalancer: {}}` in manifests that no cluster has seen.
fn says_something(status: &Value) -> bool {
    match status {
        Value::Object(fields) => fields.values().any(says_something),
        Value::Array(items) => !items.is_empty(),
        Value::String(text) => !text.is_empty(),
        Value::Number(number) => number.as_i64() != Some(0),
        Value::Bool(_) | Value::Null => false,
    }
}

/// The field of an annotation, as findings show it.
pub(crate) fn annotation_field(key: &str) -> String {
    format!("metadata.annotations[\"{key}\"]")
}
