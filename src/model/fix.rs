//! Fixes as edits of the input, each with its price.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use waitknot_object::{FieldPath, Id, Json, Object, json};

use super::{ObjectIndex, View};
use crate::report::{Action, Edit, Fix, Harm, Subject, value_at};

#[derive(Clone, Debug)]
pub(crate) struct DraftFix {
    pub description: String,
    pub price: Option<String>,
    pub harm: Harm,
    /// Empty for advice, which is no change to the input and so cannot be verified.
    pub edits: Vec<DraftEdit>,
    /// The edits only stand for the effect of what a person has to write.
    is_by_hand: bool,
    is_of_input: bool,
    /// For advice: a program and its arguments, to run against the cluster.
    command: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct DraftEdit {
    pub object: ObjectIndex,
    field: FieldPath,
    action: Action,
    /// The installer that it moves to.
    installer: Option<ObjectIndex>,
}

impl DraftFix {
    pub fn new(description: String, edits: impl IntoIterator<Item = DraftEdit>) -> Self {
        let edits = edits.into_iter().collect();
        Self {
            description,
            price: None,
            harm: Harm::Slight,
            edits,
            is_by_hand: false,
            is_of_input: false,
            command: Vec::new(),
        }
    }

    pub fn advice(description: impl Into<String>) -> Self {
        Self::new(description.into(), [])
    }

    pub fn costs(self, harm: Harm, price: impl Into<String>) -> Self {
        Self { harm, price: Some(price.into()), ..self }
    }

    pub fn running(self, command: Vec<String>) -> Self {
        Self { command, ..self }
    }

    pub fn by_hand(self) -> Self {
        Self { is_by_hand: true, ..self }
    }

    /// An edit of a fetched file would be lost, so it becomes a change to ask for. The user's own come before it.
    pub fn unless_upstream(self, view: &View) -> Self {
        let places =
            self.edits.iter().filter(|_| !view.facts.fetched.is_empty() && !self.is_of_input);
        let places: Vec<_> = places.map(|edit| view[edit.object].locate(&edit.field)).collect();
        let upstream = |file| view.facts.upstream_of(file);
        let Some((folder, origin)) = places.iter().find_map(|place| upstream(place.file.as_ref()?))
        else {
            return self;
        };
        let folder = format!("{folder}/");
        let change = self.description.replace(&folder, "");
        let lines = places.iter().filter_map(|place| {
            Some(format!("{}:{}", place.file.as_ref()?.strip_prefix(&folder)?, place.line?))
        });
        let lines: BTreeSet<String> = lines.filter(|line| !change.contains(line)).collect();
        let lines = Vec::from_iter(lines).join(", ");
        let lines = if lines.is_empty() { lines } else { format!(" ({lines})") };
        Self {
            description: format!("ask the maintainers of {origin} to {change}{lines}"),
            harm: self.harm.max(Harm::Withholds),
            ..self.by_hand()
        }
    }

    /// The edits stand for the effect of an input that the user gives to what they edit.
    pub fn through_input(self) -> Self {
        Self { is_of_input: true, ..self.by_hand() }
    }

    /// Both in one, for a tangle that neither undoes alone.
    pub fn and(mut self, next: Self) -> Self {
        self.description = format!("{}; and {}", self.description, next.description);
        self.price = match (self.price, next.price) {
            (Some(first), Some(second)) if !first.contains(&second) => {
                Some(format!("{first}; {second}"))
            }
            (first, second) => first.or(second),
        };
        self.harm = self.harm.max(next.harm);
        self.is_by_hand |= next.is_by_hand;
        self.edits.extend(next.edits);
        self
    }

    /// Untried, and without its edits.
    pub fn summary(&self) -> Fix {
        Fix {
            description: self.description.clone(),
            verified: false,
            advice: self.edits.is_empty(),
            unverified: None,
            price: self.price.clone(),
            edits: Vec::new(),
            commands: Vec::new(),
            harm: self.harm,
            command: self.command.clone(),
        }
    }

    pub fn located_edits(&self, view: &View) -> Vec<Edit> {
        if self.is_by_hand {
            return Vec::new();
        }
        let has_effect = |edit: &&DraftEdit| {
            let keys = edit.field.keys();
            edit.action != Action::Remove || value_at(view[edit.object].json(), &keys).is_some()
        };
        let locate = |edit: &DraftEdit| {
            let target = view[edit.object].clone();
            let (object, location) = (Subject::from(&*target.id), target.locate(&edit.field));
            Edit { action: edit.action.clone(), object, location, target }
        };
        self.edits.iter().filter(has_effect).map(locate).collect()
    }

    /// The objects after the edits. Those that stay have their old places, unless one is deleted.
    pub fn applied(&self, view: &View) -> Vec<Object> {
        let mut objects = view.objects.clone();
        let mut deleted = BTreeSet::new();
        for &DraftEdit { object: at, ref field, ref action, installer } in &self.edits {
            match (action, installer) {
                (Action::Delete, _) => _ = deleted.insert(at),
                (Action::Move { .. }, Some(installer)) => {
                    objects[at].installer = Some(view[installer].id.clone())
                }
                (Action::Move { .. }, None) => {
                    let Some(sibling) = view.installer(at).map(|own| sibling_of(view, own)) else {
                        continue;
                    };
                    objects[at].installer = Some(sibling.id.clone());
                    objects.push(sibling);
                }
                _ => action.apply(objects[at].json_mut(), field),
            }
        }
        objects
            .into_iter_enumerated()
            .filter(|(at, _)| !deleted.contains(at))
            .map(|(_, object)| object)
            .collect()
    }
}

/// A new installer for the same cluster, which waits for nothing.
fn sibling_of(view: &View, installer: ObjectIndex) -> Object {
    let (original, mut sibling) = (&view[installer], view[installer].clone());
    let name = format!("{} (split off)", original.name());
    sibling.id = Arc::new(Id::new(original.id.kind(), original.namespace(), &name));
    sibling.set_json(json!({}));
    if let Some(field) = view.profile(installer).and_then(|profile| profile.cluster_field) {
        json::edit(sibling.json_mut(), field, Some(original.at(field).clone()));
    }
    sibling
}

impl DraftEdit {
    fn new(object: ObjectIndex, field: impl Into<FieldPath>, action: Action) -> Self {
        Self { object, field: field.into(), action, installer: None }
    }

    pub fn set(object: ObjectIndex, field: impl Into<FieldPath>, value: Value) -> Self {
        Self::new(object, field, Action::Set { value })
    }

    pub fn annotate(object: ObjectIndex, key: &str, value: &str) -> Self {
        Self::set(object, FieldPath::annotation(key), value.into())
    }

    pub fn remove(object: ObjectIndex, field: impl Into<FieldPath>) -> Self {
        Self::new(object, field, Action::Remove)
    }

    pub fn replace(object: ObjectIndex, field: &FieldPath, old: &str, new: &str) -> Self {
        Self::new(object, field, Action::Replace { old: old.to_owned(), new: new.to_owned() })
    }

    pub fn delete(object: ObjectIndex) -> Self {
        Self::new(object, "", Action::Delete)
    }

    /// Has this installer apply the object, or else a new one beside its own.
    pub fn move_to(view: &View, object: ObjectIndex, installer: Option<ObjectIndex>) -> Self {
        let to = installer.map(|installer| Subject::from(&*view[installer].id));
        Self { installer, ..Self::new(object, "", Action::Move { to }) }
    }

    /// The same edit in another view.
    pub fn renumbered(self, place: impl Fn(ObjectIndex) -> Option<ObjectIndex>) -> Option<Self> {
        let installer =
            self.installer.map_or(Some(None), |installer| place(installer).map(Some))?;
        Some(Self { object: place(self.object)?, installer, ..self })
    }
}
