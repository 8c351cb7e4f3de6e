//! One object, whoever made it: a manifest, a chart, a cluster or a Terraform block.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::body::Body;
use crate::read::Origin;
use crate::{FieldPath, Id, Json, Location, json, kinds};

/// One Kubernetes object. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Object {
    /// Its kind, namespace and name. An installer may place it elsewhere than its content says.
    pub id: Arc<Id>,
    content: Arc<Body>,
    pub(crate) origin: Option<Arc<Origin>>,
    /// The installer that applies it, when more is known than its labels say.
    pub installer: Option<Arc<Id>>,
    /// It exists in a cluster now.
    pub stored: bool,
}

impl Object {
    /// The object that `json` describes, unless it lacks `apiVersion`, `kind` or a name.
    /// One that carries a status or a `resourceVersion` is taken to exist in a cluster.
    pub fn new(json: Value) -> Option<Self> {
        Self::of_body(json.into())
    }

    pub(crate) fn of_body(json: Body) -> Option<Self> {
        let kind = (kinds::group_of(json.text("apiVersion")?), json.text("kind")?);
        let name = json::scalar(json.at("metadata.name")).filter(|name| !name.is_empty());
        let name = name.or_else(|| json.text("metadata.generateName").map(str::to_owned))?;
        let namespace = json::scalar(json.at("metadata.namespace")).unwrap_or_default();
        let id = Arc::new(Id::new(kind, &namespace, &name));
        let stored =
            json.text("metadata.resourceVersion").is_some() || says_something(json.at("status"));
        Some(Self { id, content: Arc::new(json), origin: None, installer: None, stored })
    }

    /// An installer that is no Kubernetes object, such as a run of `helm install`.
    pub fn stand_in(id: Id, spec: Value) -> Self {
        let content = Arc::new(serde_json::json!({ "spec": spec }).into());
        Self { id: Arc::new(id), content, origin: None, installer: None, stored: false }
    }

    /// The object as it was read.
    pub fn json(&self) -> &Value {
        &self.content
    }

    /// A copy of its content. Unlike [`Self::json`], it leaves the object packed.
    pub fn to_json(&self) -> Value {
        self.content.to_value()
    }

    /// The field at a dotted path such as `spec.chart`, or null. Unlike [`Self::json`], it unpacks nothing else.
    pub fn field(&self, path: &str) -> &Value {
        self.content.at(path)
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

    /// Says which installer applies this object.
    #[must_use]
    pub fn applied_by(mut self, installer: &Object) -> Self {
        self.installer = Some(installer.id.clone());
        self
    }

    /// Takes its file and lines from the object that it was built from. `template` stays its own.
    #[must_use]
    pub fn written_as(mut self, source: &Object) -> Self {
        let template = self.origin.as_ref().and_then(|origin| origin.template.clone());
        self.origin =
            source.origin.as_deref().map(|origin| Arc::new(Origin { template, ..origin.clone() }));
        self
    }

    /// Says where it was written. `lines` gives the lines of fields such as `spec.dependsOn[0]`, and under `""` its own.
    #[must_use]
    pub fn written_in<'f>(
        mut self,
        file: &str,
        lines: impl IntoIterator<Item = (&'f str, u64)>,
    ) -> Self {
        let template = self.origin.as_ref().and_then(|origin| origin.template.clone());
        self.origin = Some(Arc::new(Origin {
            file: file.into(),
            lines: lines.into_iter().collect(),
            template,
        }));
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
    pub(crate) fn shrink(&mut self) {
        Arc::<Body>::make_mut(&mut self.content).shrink();
    }

    /// Its content, to be edited. Its identity stays.
    pub fn json_mut(&mut self) -> &mut Value {
        Arc::<Body>::make_mut(&mut self.content)
    }

    /// Gives it other content under the same identity.
    pub fn set_json(&mut self, json: Value) {
        self.content = Arc::new(json.into());
    }

    /// Its content as compact JSON, with the keys in order. It unpacks nothing.
    pub fn to_text(&self) -> Cow<'_, str> {
        self.content.to_text()
    }

    /// Whether the two say the same, wherever they were written.
    pub fn has_same_content(&self, other: &Self) -> bool {
        self.content == other.content
    }

    /// A number that only clones share, until one of them is edited.
    pub fn content_address(&self) -> usize {
        Arc::as_ptr(&self.content).addr()
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: kinds::Kind<'_>) -> bool {
        self.id.kind() == kind
    }

    /// A label, if that is a string.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.content.in_metadata("labels", key).as_str()
    }

    /// An annotation, if that is a string.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.content.in_metadata("annotations", key).as_str()
    }

    /// The words of a comma-separated annotation.
    pub fn annotation_list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.annotation(key)
            .unwrap_or_default()
            .split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty())
    }

    /// The group and kind that a CRD defines.
    pub fn defined_kind(&self) -> Option<kinds::Kind<'_>> {
        self.is(kinds::CRD).then(|| self.text("spec.group").zip(self.text("spec.names.kind")))?
    }

    /// How many pods a workload asks for.
    pub fn replicas(&self) -> i64 {
        self.int("spec.replicas").unwrap_or(1)
    }

    /// The status condition of this type, if it is `True`.
    pub fn condition(&self, kind: &str) -> Option<&Value> {
        self.items("status.conditions")
            .iter()
            .find(|found| found["type"] == kind && found["status"] == "True")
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
            field: (!field.is_empty()).then(|| FieldPath::parse(field)),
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
