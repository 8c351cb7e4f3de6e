//! An object, as it is named on the command line.

use std::fmt;

use waitknot::Object;
use waitknot_cluster::Named;
use waitknot_object::kinds;

#[derive(Clone)]
pub struct Target {
    given: String,
    kind: String,
    group: Option<String>,
    namespace: Option<String>,
    name: String,
}

impl Target {
    pub fn parse(given: &str) -> Result<Self, &'static str> {
        let (kind, namespace, name) = match given.split('/').collect::<Vec<_>>()[..] {
            [kind, name] if !name.is_empty() => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.to_owned()), name),
            _ => return Err("expected KIND/NAME or KIND/NAMESPACE/NAME"),
        };
        let kind = kind.to_lowercase();
        let (kind, group) = kind
            .split_once('.')
            .map_or((&*kind, None), |(kind, group)| (kind, Some(group.to_owned())));
        let row = kinds::TABLE.iter().find(|row| row.short_name == Some(kind));
        // Other groups have kinds of the same name.
        let group = group.or(row.map(|row| row.kind.0.to_owned()));
        let kind = row.map_or(kind, |row| row.kind.1).to_lowercase();
        Ok(Self { given: given.to_owned(), kind, group, namespace, name: name.to_owned() })
    }

    pub fn in_cluster<'t>(&'t self, namespace: Option<&'t str>) -> Named<'t> {
        let namespace = self.namespace.as_deref().or(namespace);
        Named { kind: &self.kind, group: self.group.as_deref(), namespace, name: &self.name }
    }

    pub fn matches(&self, object: &Object, namespace: Option<&str>) -> bool {
        let kind = object.kind().to_lowercase();
        let plurals = || {
            [format!("{kind}s"), format!("{kind}es"), format!("{}ies", kind.trim_end_matches('y'))]
        };
        let namespace =
            self.namespace.as_deref().or(namespace).filter(|_| !object.namespace().is_empty());
        object.name() == self.name
            && (kind == self.kind || plurals().contains(&self.kind))
            && self.group.as_ref().is_none_or(|group| object.group().starts_with(group))
            && namespace.is_none_or(|namespace| namespace == object.namespace())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.given)
    }
}
