//! An index card for a stored object: what skimming its JSON shows of who it is and what it may wait for.

use crate::declares_waits;
use crate::json::{Skimmer, visit_items};

/// The kinds that get cards, because a cluster has them by the thousand, and the one that they all wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    HelmRelease,
    Kustomization,
    OciRepository,
    HelmChart,
    Service,
    Deployment,
    StatefulSet,
    DaemonSet,
    #[default]
    Namespace,
}

impl Kind {
    /// How many of them get cards.
    pub const WITH_CARDS: usize = Self::Namespace as usize;

    /// The kind of this name, if it gets cards.
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"HelmRelease" => Self::HelmRelease,
            b"Kustomization" => Self::Kustomization,
            b"OCIRepository" => Self::OciRepository,
            b"HelmChart" => Self::HelmChart,
            b"Service" => Self::Service,
            b"Deployment" => Self::Deployment,
            b"StatefulSet" => Self::StatefulSet,
            b"DaemonSet" => Self::DaemonSet,
            _ => return None,
        })
    }

    pub fn is_workload(self) -> bool {
        matches!(self, Self::Deployment | Self::StatefulSet | Self::DaemonSet)
    }
}

/// What tells one object from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key<'t> {
    pub kind: Kind,
    pub namespace: &'t [u8],
    pub name: &'t [u8],
}

impl Key<'_> {
    /// A reference that names no namespace means that of the object which holds it.
    #[must_use]
    pub fn seen_from(self, holder: Self) -> Self {
        if self.namespace.is_empty() { Self { namespace: holder.namespace, ..self } } else { self }
    }
}

/// What a card says of another object, or of software.
#[derive(Clone, Copy)]
pub enum Note<'t> {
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
pub struct Card<'t> {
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
    /// A card for each item of a list. `None` unless it is a list of objects with names.
    pub fn of_list(kind: Kind, list: &'t [u8]) -> Option<Vec<Self>> {
        // Few stored objects are smaller than this.
        let mut cards = Vec::with_capacity(list.len() / 512);
        visit_items(list, |json| {
            let card = Self::read(kind, json).filter(|card| !card.key.name.is_empty())?;
            cards.push(card);
            Some(())
        })?;
        Some(cards)
    }

    /// The card of one object, whose JSON may not say yet where it goes.
    pub fn of(key: Key<'t>, json: &'t [u8]) -> Self {
        Self { key, ..Self::read(key.kind, &mut Skimmer::new(json)).unwrap_or_default() }
    }

    fn read(kind: Kind, json: &mut Skimmer<'t>) -> Option<Self> {
        let mut card = Self { key: Key { kind, ..Key::default() }, ..Self::default() };
        card.json = json.spanned(|json| {
            json.fields(|key, json| match key {
                b"metadata" => card.read_metadata(json),
                b"spec" => card.read_spec(json),
                _ => json.skip(),
            })
        })?;
        Some(card)
    }

    pub fn has_source_of(&self, kind: Kind) -> bool {
        self.notes.iter().any(|note| matches!(note, Note::Source(source) if source.kind == kind))
    }

    pub fn installer(&self) -> Option<Key<'t>> {
        self.notes.iter().find_map(|note| match note {
            Note::AppliedBy(installer) => Some(installer.seen_from(self.key)),
            _ => None,
        })
    }

    fn read_metadata(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        json.fields(|key, json| match key {
            b"name" => json.text(&mut self.key.name),
            b"namespace" => json.text(&mut self.key.namespace),
            b"labels" => self.read_labels(json),
            b"annotations" => json.fields(|key, json| {
                self.notes.extend(declares_waits(key).then_some(Note::Annotated));
                json.skip()
            }),
            _ => json.skip(),
        })
    }

    fn read_labels(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        let [mut release, mut layer] =
            [Kind::HelmRelease, Kind::Kustomization].map(|kind| Key { kind, ..Key::default() });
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
        let (mut kind, mut other) = (&[][..], Key::default());
        json.fields(|key, json| match key {
            b"kind" => json.text(&mut kind),
            b"namespace" => json.text(&mut other.namespace),
            b"name" => json.text(&mut other.name),
            _ => json.skip(),
        })?;
        // A dependency names no kind, because it is of the dependent's own.
        let kind = if kind.is_empty() { Some(self.key.kind) } else { Kind::named(kind) };
        self.notes.extend(kind.map(|kind| note(Key { kind, ..other })));
        Some(())
    }
}

fn read_flag(json: &mut Skimmer<'_>, into: &mut bool) -> Option<()> {
    *into = json.peek()? == b't';
    json.skip()
}
