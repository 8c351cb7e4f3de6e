//! An index card for a stored object: what skimming its JSON shows of who it is and what it may wait for.

use super::skim::Skimmer;
use crate::object::kinds::{self, Kind};
use crate::object::{Id, Object};
use crate::waits::software::annotations::{NEEDS, PROVIDES};

/// The kinds that get cards, because a cluster has them by the thousand.
pub(super) const KINDS: [Kind<'static>; 8] = [
    kinds::HELM_RELEASE,
    kinds::KUSTOMIZATION,
    kinds::OCI_REPOSITORY,
    kinds::HELM_CHART,
    kinds::SERVICE,
    kinds::DEPLOYMENT,
    kinds::STATEFUL_SET,
    kinds::DAEMON_SET,
];

/// An object's name. The group is left out, which can only make more objects seem related.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Key<'t> {
    pub kind: &'t [u8],
    pub namespace: &'t [u8],
    pub name: &'t [u8],
}

impl<'t> Key<'t> {
    pub fn of(id: &'t Id) -> Self {
        Self { kind: id.kind.as_bytes(), namespace: id.namespace.as_bytes(), name: id.name.as_bytes() }
    }

    pub fn is(&self, kind: Kind<'_>) -> bool {
        self.kind == kind.1.as_bytes()
    }

    /// A reference that names no namespace means that of the object which holds it.
    pub fn seen_from(self, holder: Self) -> Self {
        if self.namespace.is_empty() { Self { namespace: holder.namespace, ..self } } else { self }
    }
}

/// What a card says of another object, or of software.
#[derive(Clone, Copy)]
pub(super) enum Note<'t> {
    AppliedBy(Key<'t>),
    DependsOn(Key<'t>),
    Source(Key<'t>),
    HealthCheck(Key<'t>),
    /// The name of a chart, or a path that ends in one.
    Chart(&'t [u8]),
    Image(&'t [u8]),
    Annotated,
}

#[derive(Default)]
pub(super) struct Card<'t> {
    pub json: &'t [u8],
    pub key: Key<'t>,
    pub notes: Vec<Note<'t>>,
    pub release_name: &'t [u8],
    pub target_namespace: &'t [u8],
    pub storage_namespace: &'t [u8],
    pub creates_namespace: bool,
    /// It is a Kustomization with `spec.wait`.
    pub waits: bool,
}

impl<'t> Card<'t> {
    /// `None` unless the next value is an object with a name.
    pub fn read(kind: &'t str, json: &mut Skimmer<'t>) -> Option<Self> {
        let mut card = Self { key: Key { kind: kind.as_bytes(), ..Key::default() }, ..Self::default() };
        card.json = json.spanned(|json| {
            json.fields(|key, json| match key {
                b"metadata" => card.read_metadata(json),
                b"spec" => card.read_spec(json),
                _ => json.skip(),
            })
        })?;
        (!card.key.name.is_empty()).then_some(card)
    }

    /// The card of an object that is parsed already, from its own JSON.
    pub fn of(object: &'t Object, json: &'t [u8]) -> Self {
        Self { key: Key::of(&object.id), ..Self::read(object.kind(), &mut Skimmer::new(json)).unwrap_or_default() }
    }

    pub fn installer(&self) -> Option<Key<'t>> {
        self.notes.iter().find_map(|note| match note {
            Note::AppliedBy(installer) => Some(installer.seen_from(self.key)),
            _ => None,
        })
    }

    pub fn is_workload(&self) -> bool {
        [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET].into_iter().any(|kind| self.key.is(kind))
    }

    fn read_metadata(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        json.fields(|key, json| match key {
            b"name" => json.text(&mut self.key.name),
            b"namespace" => json.text(&mut self.key.namespace),
            b"labels" => self.read_labels(json),
            b"annotations" => json.fields(|key, json| {
                self.notes.extend([NEEDS, PROVIDES].map(str::as_bytes).contains(&key).then_some(Note::Annotated));
                json.skip()
            }),
            _ => json.skip(),
        })
    }

    fn read_labels(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        let [mut release, mut layer] =
            [kinds::HELM_RELEASE, kinds::KUSTOMIZATION].map(|kind| Key { kind: kind.1.as_bytes(), ..Key::default() });
        json.fields(|key, json| match key {
            b"helm.toolkit.fluxcd.io/name" => json.text(&mut release.name),
            b"helm.toolkit.fluxcd.io/namespace" => json.text(&mut release.namespace),
            b"kustomize.toolkit.fluxcd.io/name" => json.text(&mut layer.name),
            b"kustomize.toolkit.fluxcd.io/namespace" => json.text(&mut layer.namespace),
            _ => json.skip(),
        })?;
        self.notes.extend([release, layer].into_iter().find(|key| !key.name.is_empty()).map(Note::AppliedBy));
        Some(())
    }

    fn read_spec(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        json.fields(|key, json| match key {
            b"dependsOn" => json.items(|json| self.read_reference(json, Note::DependsOn)),
            b"healthChecks" => json.items(|json| self.read_reference(json, Note::HealthCheck)),
            b"chartRef" | b"sourceRef" => self.read_reference(json, Note::Source),
            b"chart" if json.peek()? == b'{' => json.field(b"spec", |json| self.read_chart_template(json)),
            b"chart" | b"url" => self.read_name(json, Note::Chart),
            b"releaseName" => json.text(&mut self.release_name),
            b"targetNamespace" => json.text(&mut self.target_namespace),
            b"storageNamespace" => json.text(&mut self.storage_namespace),
            b"install" => json.field(b"createNamespace", |json| read_flag(json, &mut self.creates_namespace)),
            b"wait" => read_flag(json, &mut self.waits),
            b"template" => json.field(b"spec", |json| self.read_pod(json)),
            _ => json.skip(),
        })
    }

    fn read_chart_template(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        json.fields(|key, json| match key {
            b"chart" => self.read_name(json, Note::Chart),
            b"sourceRef" => self.read_reference(json, Note::Source),
            _ => json.skip(),
        })
    }

    fn read_pod(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        json.fields(|key, json| match key {
            b"containers" | b"initContainers" => {
                json.items(|json| json.field(b"image", |json| self.read_name(json, Note::Image)))
            }
            _ => json.skip(),
        })
    }

    fn read_name(&mut self, json: &mut Skimmer<'t>, note: fn(&'t [u8]) -> Note<'t>) -> Option<()> {
        let mut name = &[][..];
        json.text(&mut name).map(|()| self.notes.push(note(name)))
    }

    fn read_reference(&mut self, json: &mut Skimmer<'t>, note: fn(Key<'t>) -> Note<'t>) -> Option<()> {
        let mut other = Key::default();
        json.fields(|key, json| match key {
            b"kind" => json.text(&mut other.kind),
            b"namespace" => json.text(&mut other.namespace),
            b"name" => json.text(&mut other.name),
            _ => json.skip(),
        })?;
        // Repositories of Git and Helm are never read.
        let is_read = other.kind.is_empty() || KINDS.into_iter().any(|kind| other.is(kind));
        self.notes.extend(is_read.then(|| note(other)));
        Some(())
    }
}

fn read_flag(json: &mut Skimmer<'_>, into: &mut bool) -> Option<()> {
    *into = json.peek()? == b't';
    json.skip()
}
