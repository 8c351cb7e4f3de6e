//! What the cluster holds, read through the host. Nothing here fails: what goes wrong becomes a problem to warn of.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{Id, Json, Object};

use super::change::Change;
use super::lists::{Lists, Replies, software_of, stored};
use super::namespaces::{BY_NAMESPACE, MOST_NAMESPACES, Namespaces, SYSTEM};
use super::queries::{Query, query};
use super::{Host, neighbourhood};
use crate::catalog::Need;
use crate::input::Crowd;
use crate::settings::Settings;

/// Beyond these, a decision could run into the host's deadline, which Kubewarden turns into a denial.
const MOST_BYTES: usize = 48 << 20;
const MOST_OBJECTS: usize = 20_000;
const MOST_GETS: usize = 32;
const MALFORMED: &str = "came back malformed";
const PAST_BYTES: &str = "exceed the limit of 48 MiB of replies";
const PAST_OBJECTS: &str = "exceed the limit of 20,000 objects";

pub(super) struct Context<'a> {
    host: &'a dyn Host,
    pub settings: &'a Settings,
    /// The API server has just sent this object, so its kind is served and its namespace exists.
    requested: &'a Id,
    pub lists: Lists<'a>,
    pub namespaces: Namespaces,
    /// The objects of the kinds that are not summarised.
    others: Vec<Object>,
    /// The positions in `lists` of the objects that are in view.
    taken: Vec<usize>,
    /// All that could affect a finding, where that is not everything.
    wide: Option<Vec<usize>>,
    /// The installers that may wait for the request, and are too many to be analysed with it.
    pub behind: Crowd,
    /// The objects related to the request are not enough to judge it.
    pub needs_everything: bool,
    /// What went unchecked, and why.
    pub problems: Vec<String>,
    pub listed: BTreeSet<(String, String)>,
    asked: BTreeSet<(String, String)>,
    /// What gets have found, and what they have shown to be absent.
    pub found: Vec<Need>,
    absent: BTreeSet<Need>,
    gets: usize,
    bytes: usize,
}

impl<'a> Context<'a> {
    pub fn new(
        host: &'a dyn Host,
        settings: &'a Settings,
        requested: &'a Id,
        replies: &'a Replies,
    ) -> Self {
        let (others, taken, wide, needs_everything) = Default::default();
        let (problems, listed, asked, found, absent, gets, bytes) = Default::default();
        let lists = Lists::new(replies);
        Self {
            host,
            settings,
            requested,
            lists,
            namespaces: Namespaces::default(),
            behind: Crowd::default(),
            others,
            taken,
            wide,
            needs_everything,
            problems,
            listed,
            asked,
            found,
            absent,
            gets,
            bytes,
        }
    }

    /// The stored objects that are in view.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.others
            .iter()
            .chain(self.taken.iter().filter_map(|&position| self.lists.object(position)))
    }

    pub fn of_kind(&self, kind: Kind<'_>) -> impl Iterator<Item = &Object> {
        self.objects().filter(move |object| object.is(kind))
    }

    /// Brings enough of the lists into view to tell whether the change has any finding.
    pub fn take_near(&mut self, change: &Change) -> Result<(), &'static str> {
        // Summaries hold names as JSON writes them. No API server takes a name that needs escapes, but a file may have one.
        let needs_escapes =
            |name: &str| name.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\'));
        let is_oddly_named =
            |object: &Object| needs_escapes(object.name()) || needs_escapes(object.namespace());
        self.needs_everything |= change.arriving.iter().any(is_oddly_named);
        let mut queries = std::mem::take(&mut self.namespaces.queries);
        queries.retain(|query| !self.asked.contains(&key(query.kind())));
        if self.needs_everything {
            queries.drain(..).for_each(|query| self.run(&query));
        }
        if self.needs_everything || (queries.is_empty() && self.lists.summaries.is_empty()) {
            return self.take_wide().map(drop);
        }
        queries.retain(|query| self.may_list(query).map_err(|why| self.fail(query, why)).is_ok());
        let software = software_of(&self.settings.catalog());
        let own = change.arriving.iter().filter(|object| object.installer.is_some());
        // A release's objects may be there already.
        let own: BTreeSet<&str> = own.map(Object::namespace).collect();
        let mut wanted = neighbourhood::namespaces_named(&change.arriving, &self.others);
        wanted.extend(self.namespaces.whole.iter().cloned());
        wanted.extend(own.into_iter().chain([SYSTEM]).map(str::to_owned));
        self.list_within(wanted, &mut queries);
        loop {
            let whole = &self.namespaces.whole;
            let around = neighbourhood::of(change, &self.lists, &self.others, whole, &software);
            if !self.list_within(around.namespaces, &mut queries) {
                (self.wide, self.behind) = (around.wide, around.behind);
                return self.take(around.near);
            }
        }
    }

    /// Returns whether that has brought any object. A query that fails is not made again.
    fn list_within(&mut self, namespaces: BTreeSet<String>, queries: &mut Vec<Query>) -> bool {
        let before = self.lists.summaries.len();
        for namespace in namespaces {
            if queries.is_empty()
                || self.namespaces.listed.contains(&namespace)
                || !self.may_exist(&namespace)
            {
                continue;
            }
            if self.namespaces.listed.len() == MOST_NAMESPACES {
                queries.clear();
                self.problems.push(format!("it leads to more than {MOST_NAMESPACES} namespaces"));
            }
            queries.retain(|query| {
                self.fetch_list(query, Some(&namespace))
                    .map_err(|why| self.fail(query, why))
                    .is_ok()
            });
            self.namespaces.listed.insert(namespace);
        }
        self.lists.summaries.len() > before
    }

    fn may_exist(&mut self, namespace: &str) -> bool {
        if namespace == SYSTEM || namespace == self.requested.namespace {
            return true;
        }
        if self.namespaces.reply.is_none() {
            let query =
                query(kinds::NAMESPACE, self.settings).filter(|all| self.may_list(all).is_ok());
            let reply = query.and_then(|query| self.call_to_list(&query, None).ok());
            self.namespaces.reply = Some(text(reply.unwrap_or_default()));
        }
        self.namespaces.may_exist(namespace)
    }

    /// Brings enough into view to tell findings exactly. Returns whether that is any more than before.
    pub fn take_wide(&mut self) -> Result<bool, &'static str> {
        let (before, wide) = (self.taken.len(), self.wide.take());
        self.take(wide.unwrap_or_else(|| (0..self.lists.summaries.len()).collect()))
            .map(|()| self.taken.len() > before)
    }

    fn take(&mut self, positions: Vec<usize>) -> Result<(), &'static str> {
        if self.others.len() + positions.len() > MOST_OBJECTS {
            return Err("the objects around it exceed the limit of 20,000");
        }
        if positions.iter().any(|&position| self.lists.object(position).is_none()) {
            return Err("an object came back malformed");
        }
        self.taken = positions;
        Ok(())
    }

    /// Gets an object, and keeps it in view if it is there.
    pub fn fetch(&mut self, id: &Id) {
        let found = self.get(id);
        self.others.extend(found.flatten());
    }

    /// Lists each of these kinds that the settings allow, unless it has been listed already.
    pub fn list(&mut self, wanted: &[Kind<'_>]) {
        for &kind in wanted {
            let is_new = !self.asked.contains(&key(kind));
            if let Some(query) = is_new.then(|| query(kind, self.settings)).flatten() {
                self.run(&query);
            }
        }
    }

    /// The same, but the long lists only in the namespaces that the request leads to.
    pub fn list_nearby(&mut self, wanted: &[Kind<'_>]) {
        for &kind in wanted {
            if !BY_NAMESPACE.contains(&kind) {
                self.list(&[kind]);
            } else if self.namespaces.queries.iter().all(|query| query.kind() != kind) {
                self.namespaces.queries.extend(query(kind, self.settings));
            }
        }
    }

    pub fn run(&mut self, query: &Query) {
        if !self.asked.insert(key(query.kind())) {
            return;
        }
        match self.may_list(query).and_then(|()| self.fetch_list(query, None)) {
            Ok(()) => drop(self.listed.insert(key(query.kind()))),
            Err(why) => self.fail(query, why),
        }
    }

    fn fail(&mut self, query: &Query, why: &str) {
        self.problems.push(format!("{} {why}", query.resource));
    }

    fn may_list(&self, query: &Query) -> Result<(), &'static str> {
        match ["list", "watch"].iter().all(|verb| self.may(verb, query)) {
            true => Ok(()),
            false => Err("may not be listed and watched by the policy's service account"),
        }
    }

    fn call_to_list(&self, query: &Query, namespace: Option<&str>) -> Result<Vec<u8>, String> {
        let mut payload = json!({"api_version": query.api_version, "kind": query.kind, "field_masks": query.field_masks});
        let Some(namespace) = namespace else { return self.call("list_resources_all", &payload) };
        payload["namespace"] = namespace.into();
        self.call("list_resources_by_namespace", &payload)
    }

    fn fetch_list(&mut self, query: &Query, namespace: Option<&str>) -> Result<(), &'static str> {
        let kind = query.kind();
        let reply = match self.call_to_list(query, namespace) {
            Ok(reply) => reply,
            Err(error)
                if is_unserved(&error)
                    && !kinds::is_built_in(kind.0)
                    && kind != self.requested.kind() =>
            {
                return Ok(());
            }
            Err(error) => return Err(reason(&error)),
        };
        self.bytes += reply.len();
        if self.bytes > MOST_BYTES {
            return Err(PAST_BYTES);
        }
        if let Some(kind) = waitknot_skim::Kind::of(kind) {
            return self.lists.add(kind, query, reply).ok_or(MALFORMED);
        }
        // Parsed, an object takes many times its text, so they are counted first.
        let items = waitknot_skim::items_of(&reply).ok_or(MALFORMED)?;
        if self.others.len() + items.len() > MOST_OBJECTS {
            return Err(PAST_OBJECTS);
        }
        let parse = |item| stored(item, query);
        self.others
            .extend(items.into_iter().map(parse).collect::<Option<Vec<_>>>().ok_or(MALFORMED)?);
        if kind == kinds::NAMESPACE {
            self.namespaces.reply = Some(text(reply));
        }
        Ok(())
    }

    /// Kubewarden hangs on a list that RBAC forbids, so it is asked first where the account is known.
    fn may(&self, verb: &str, query: &Query) -> bool {
        let Some((namespace, name)) = &self.settings.service_account else { return true };
        let review = json!({
            "user": format!("system:serviceaccount:{namespace}:{name}"),
            "groups": ["system:serviceaccounts", format!("system:serviceaccounts:{namespace}"), "system:authenticated"],
            "resource_attributes": {"verb": verb, "resource": query.resource, "group": query.kind().0},
        });
        let reply =
            self.call("can_i", &json!({"subject_access_review": review, "disable_cache": false}));
        reply
            .ok()
            .and_then(|reply| serde_json::from_slice::<Value>(&reply).ok())
            .is_some_and(|status| status.flag("allowed"))
    }

    fn call(&self, operation: &str, payload: &Value) -> Result<Vec<u8>, String> {
        self.host.call(operation, payload.to_string().as_bytes())
    }

    /// `Some(None)` when the object is absent, and `None` when that cannot be told.
    fn get(&mut self, id: &Id) -> Option<Option<Object>> {
        let query = query(id.kind(), self.settings).filter(|_| self.gets < MOST_GETS)?;
        self.gets += 1;
        if query.verb == "list" {
            self.list(&[id.kind()]);
            let found = self
                .others
                .iter()
                .find(|object| *object.id == *id)
                .or_else(|| self.lists.find(id))
                .cloned();
            return self.is_listed(id.kind()).then_some(found);
        }
        let payload = json!({
            "api_version": query.api_version, "kind": query.kind, "field_masks": query.field_masks,
            "name": id.name, "namespace": Some(&id.namespace).filter(|namespace| !namespace.is_empty()), "disable_cache": false,
        });
        let why = match self.call("get_resource", &payload) {
            Ok(reply) => match stored(&reply, &query) {
                Some(object) => return Some(Some(object)),
                None => MALFORMED,
            },
            Err(error) if error.contains("Cannot find") && error.contains(" named '") => {
                return Some(None);
            }
            Err(error) => reason(&error),
        };
        self.fail(&query, why);
        None
    }

    /// Looks for what findings take to be absent. Returns whether any of it is there after all.
    pub fn finds_any(&mut self, needs: &[&Need]) -> bool {
        let known = self.found.len();
        for &need in needs {
            let id = match need {
                _ if self.absent.contains(need) || self.found.contains(need) => continue,
                Need::Object(id) => id.clone(),
                Need::Crd { .. } => {
                    self.list(&[kinds::CRD]);
                    let is_there =
                        self.of_kind(kinds::CRD).filter_map(Need::of).any(|served| served == *need);
                    self.note(need, self.is_listed(kinds::CRD).then_some(is_there));
                    continue;
                }
                _ => continue,
            };
            let is_there = self.get(&id).map(|object| object.is_some());
            self.note(need, is_there);
        }
        self.found.len() > known
    }

    fn note(&mut self, need: &Need, is_there: Option<bool>) {
        match is_there {
            Some(true) => self.found.push(need.clone()),
            Some(false) => drop(self.absent.insert(need.clone())),
            None => {}
        }
    }

    fn is_listed(&self, kind: Kind<'_>) -> bool {
        self.listed.contains(&key(kind))
    }

    pub fn is_known_absent(&self, need: &Need) -> bool {
        self.absent.contains(need)
    }
}

fn text(reply: Vec<u8>) -> String {
    String::from_utf8(reply).unwrap_or_default()
}

fn key((group, kind): Kind<'_>) -> (String, String) {
    (group.to_owned(), kind.to_owned())
}

/// The first text also covers an outage of discovery, which must not pass for "not installed".
fn is_unserved(error: &str) -> bool {
    (error.contains("error finding resource") && error.contains("code: 404"))
        || error.contains("Cannot find resource")
}

/// The host's own text may quote anything, so it is never passed on.
fn reason(error: &str) -> &'static str {
    if error.contains("not been granted") {
        "are not granted to the policy"
    } else if error.contains("Forbidden") {
        "are forbidden to the policy's service account"
    } else if is_unserved(error) {
        "are not served in the version that the context setting names"
    } else {
        "could not be read"
    }
}
