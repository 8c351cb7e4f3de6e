//! What skimming a stored object's JSON shows of who it is and what it may wait for.

use waitknot_object::kinds::Meaning;

use crate::json::{Skimmer, visit_items};
use crate::kind::{Fields, OWNER_LABELS};
use crate::{Kind, declares_waits};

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

/// What a summary says of another object, or of software.
#[derive(Clone, Copy)]
pub enum Link<'t> {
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
pub struct Summary<'t> {
    pub json: &'t [u8],
    pub key: Key<'t>,
    pub links: Vec<Link<'t>>,
    pub release_name: &'t [u8],
    pub target_namespace: &'t [u8],
    pub storage_namespace: &'t [u8],
    pub creates_namespace: bool,
    pub awaits_members: bool,
}

impl<'t> Summary<'t> {
    /// One for each item of a list. `None` unless it is a list of objects with names.
    pub fn of_list(kind: Kind, list: &'t [u8]) -> Option<Vec<Self>> {
        // Few stored objects are smaller than this.
        let mut summaries = Vec::with_capacity(list.len() / 512);
        visit_items(list, |json| {
            let summary = Self::read(kind, json).filter(|summary| !summary.key.name.is_empty())?;
            summaries.push(summary);
            Some(())
        })?;
        Some(summaries)
    }

    /// For one object, whose JSON may not say yet where it goes.
    pub fn of(key: Key<'t>, json: &'t [u8]) -> Self {
        Self { key, ..Self::read(key.kind, &mut Skimmer::new(json)).unwrap_or_default() }
    }

    fn read(kind: Kind, json: &mut Skimmer<'t>) -> Option<Self> {
        let mut summary = Self { key: Key { kind, ..Key::default() }, ..Self::default() };
        let fields = &kind.shape().fields;
        summary.json = json.spanned(|json| {
            json.fields(|key, json| match (key, fields.get(key)) {
                (b"metadata", _) => summary.read_metadata(json),
                (_, Some(fields)) => summary.read_fields(json, fields),
                (_, None) => json.skip(),
            })
        })?;
        Some(summary)
    }

    /// Whether each of these is somewhere in its JSON.
    pub fn has_all(&self, texts: &[String]) -> bool {
        str::from_utf8(self.json).is_ok_and(|json| texts.iter().all(|text| json.contains(text)))
    }

    pub fn has_source_of(&self, kind: Kind) -> bool {
        self.links.iter().any(|link| matches!(link, Link::Source(source) if source.kind == kind))
    }

    pub fn installer(&self) -> Option<Key<'t>> {
        self.links.iter().find_map(|link| match link {
            Link::AppliedBy(installer) => Some(installer.seen_from(self.key)),
            _ => None,
        })
    }

    fn read_metadata(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        json.fields(|key, json| match key {
            b"name" => json.text(&mut self.key.name),
            b"namespace" => json.text(&mut self.key.namespace),
            b"labels" => self.read_labels(json),
            b"annotations" => json.fields(|key, json| {
                self.links.extend(declares_waits(key).then_some(Link::Annotated));
                json.skip()
            }),
            _ => json.skip(),
        })
    }

    fn read_labels(&mut self, json: &mut Skimmer<'t>) -> Option<()> {
        let owners = &OWNER_LABELS[..];
        let (mut name, mut namespace) = ((owners.len(), &[][..]), (owners.len(), &[][..]));
        json.fields(|key, json| {
            // Of two installers' labels, those of the first count.
            for (position, (_, labels)) in owners.iter().enumerate() {
                for (label, (owner, text)) in labels.iter().zip([&mut name, &mut namespace]) {
                    if *label == key && position < *owner {
                        *owner = position;
                        return json.text(text);
                    }
                }
            }
            json.skip()
        })?;
        if let Some(&(kind, _)) = owners.get(name.0) {
            let namespace = if namespace.0 == name.0 { namespace.1 } else { &[] };
            self.links.push(Link::AppliedBy(Key { kind, namespace, name: name.1 }));
        }
        Some(())
    }

    /// Paths pass through one list at each key, which bounds the depth whatever the text holds.
    fn read_fields(&mut self, json: &mut Skimmer<'t>, fields: &Fields) -> Option<()> {
        if json.peek()? == b'[' {
            json.items(|json| self.read_one(json, fields))
        } else {
            self.read_one(json, fields)
        }
    }

    fn read_one(&mut self, json: &mut Skimmer<'t>, fields: &Fields) -> Option<()> {
        match fields.meaning {
            None => json.fields(|key, json| match fields.get(key) {
                Some(below) => self.read_fields(json, below),
                None => json.skip(),
            }),
            Some(Meaning::Dependency) => self.read_reference(json, Link::DependsOn),
            Some(Meaning::Source) => self.read_reference(json, Link::Source),
            Some(Meaning::HealthCheck) => self.read_reference(json, Link::HealthCheck),
            Some(Meaning::Chart) => self.read_name(json, Link::Chart),
            Some(Meaning::Image) => self.read_name(json, Link::Image),
            Some(Meaning::ReleaseName) => json.text(&mut self.release_name),
            Some(Meaning::StorageNamespace) => json.text(&mut self.storage_namespace),
            Some(Meaning::TargetNamespace) => json.text(&mut self.target_namespace),
            Some(Meaning::CreatesNamespace) => read_flag(json, &mut self.creates_namespace),
            Some(Meaning::AwaitsMembers) => read_flag(json, &mut self.awaits_members),
        }
    }

    fn read_name(&mut self, json: &mut Skimmer<'t>, link: fn(&'t [u8]) -> Link<'t>) -> Option<()> {
        let mut name = &[][..];
        json.text(&mut name).map(|()| self.links.push(link(name)))
    }

    fn read_reference(
        &mut self,
        json: &mut Skimmer<'t>,
        link: fn(Key<'t>) -> Link<'t>,
    ) -> Option<()> {
        let (mut kind, mut other) = (&[][..], Key::default());
        json.fields(|key, json| match key {
            b"kind" => json.text(&mut kind),
            b"namespace" => json.text(&mut other.namespace),
            b"name" => json.text(&mut other.name),
            _ => json.skip(),
        })?;
        // A dependency names no kind, because it is of the dependent's own.
        let kind = if kind.is_empty() { Some(self.key.kind) } else { Kind::named(kind) };
        self.links.extend(kind.map(|kind| link(Key { kind, ..other })));
        Some(())
    }
}

fn read_flag(json: &mut Skimmer<'_>, into: &mut bool) -> Option<()> {
    *into = json.peek()? == b't';
    json.skip()
}
